"""Making accounts and letting their owners in. Nobody but its owner ever knows a password."""

from django.conf import settings
from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator
from django.core.exceptions import ValidationError
from django.utils.http import urlsafe_base64_encode
from rest_framework.authtoken.models import Token

from csrr_model.errors import Refusal
from generation import audit


def role(user: User) -> str:
    return "admin" if user.is_superuser else "researcher"


def add(name: str, *, admin: bool, by: User | None) -> User:
    user = User(username=name.strip(), is_superuser=admin)
    user.set_unusable_password()
    try:
        user.full_clean()
    except ValidationError as error:
        raise Refusal(f"No account was made for {name!r}. {' '.join(error.messages)}") from error
    user.save()
    audit.record(by, "add account", user, role(user))
    return user


def change(user: User, *, admin: bool, active: bool, by: User | None) -> None:
    if (user.is_superuser, user.is_active) == (admin, active):
        return
    if user == by:
        raise Refusal("You cannot change your own role or switch off your own account. Another admin can.")
    user.is_superuser, user.is_active = admin, active
    user.save(update_fields=["is_superuser", "is_active"])
    audit.record(by, "change account", user, role(user) if active else "switched off")


def sign_in_link(user: User) -> str:
    """Lets whoever opens it choose the account's password; dies with the next sign-in, or after three days."""
    key = urlsafe_base64_encode(str(user.pk).encode())
    # Spelled out because `reverse` would import every view into a light command.
    return f"{settings.SITE_URL}/welcome/{key}/{default_token_generator.make_token(user)}/"


def new_link(user: User, by: User | None) -> str:
    """A way into an account that exists already, and so an entry in the log."""
    audit.record(by, "sign-in link", user)
    return sign_in_link(user)


def new_api_token(user: User) -> str:
    Token.objects.filter(user=user).delete()
    return Token.objects.create(user=user).key


def way_in() -> str:
    """How the person who started the server signs in. A new site gets its first admin here."""
    if not User.objects.exists():
        add("admin", admin=True, by=None)
    admin = User.objects.filter(is_superuser=True, is_active=True).order_by("pk").first()
    if admin is None:
        return "no admin yet; make one with `rejoinder add_user NAME --admin`"
    if admin.has_usable_password():
        return f"{settings.SITE_URL}/ as {admin.username} (lost password: `rejoinder add_user {admin.username}`)"
    return f"{sign_in_link(admin)} (choose a password for {admin.username})"
