"""Pages for one's own account, and the admins' pages of people and of the log."""

from axes.utils import reset as forget_failed_attempts
from django import forms
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth import views as auth
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from rest_framework.authtoken.models import Token

from annotation_site.accounts import people
from csrr_model.errors import Refusal
from generation.access import signed_in
from generation.models import Event


class Welcome(auth.PasswordResetConfirmView):
    template_name = "accounts/welcome.html"
    post_reset_login = True
    post_reset_login_backend = "django.contrib.auth.backends.ModelBackend"
    success_url = reverse_lazy("home")

    def get_user(self, uidb64: str) -> User | None:
        user = super().get_user(uidb64)
        return user if user and user.is_active else None

    def form_valid(self, form: SetPasswordForm) -> HttpResponse:
        forget_failed_attempts(username=form.user.get_username())
        return super().form_valid(form)


class PersonForm(forms.Form):
    name = forms.CharField(max_length=150, help_text="Letters, digits and @ . + - _")
    admin = forms.BooleanField(
        required=False,
        help_text="Admins see everything, manage people, and register checkpoints, models and endpoints.",
    )


def _admin(request: HttpRequest) -> User:
    if not (user := signed_in(request)).is_superuser:
        raise PermissionDenied
    return user


@never_cache
def account(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    wants_token = "token" in request.POST
    token = people.new_api_token(user) if wants_token else None
    form = PasswordChangeForm(user, None if wants_token else request.POST or None)
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, "Your password has been changed.")
        return redirect("account")
    context = {"form": form, "token": token, "has_token": Token.objects.filter(user=user).exists()}
    return render(request, "accounts/account.html", context)


@never_cache
def everybody(request: HttpRequest) -> HttpResponse:
    admin = _admin(request)
    form = PersonForm(request.POST or None)
    if form.is_valid():
        try:
            person = people.add(**form.cleaned_data, by=admin)
            return _show_link(request, person, people.sign_in_link(person))
        except Refusal as refusal:
            form.add_error(None, str(refusal))
    return render(request, "accounts/people.html", {"form": form, "people": User.objects.order_by("username")})


@require_POST
@never_cache
def change_person(request: HttpRequest, pk: int) -> HttpResponse:
    admin = _admin(request)
    person = get_object_or_404(User, pk=pk)
    action = request.POST.get("action", "")
    if action == "link":
        return _show_link(request, person, people.new_link(person, admin))
    people.change(
        person,
        admin={"promote": True, "demote": False}.get(action, person.is_superuser),
        active={"on": True, "off": False}.get(action, person.is_active),
        by=admin,
    )
    return redirect("people")


def _show_link(request: HttpRequest, person: User, link: str) -> HttpResponse:
    return render(request, "accounts/link.html", {"person": person, "link": link})


def log(request: HttpRequest) -> HttpResponse:
    _admin(request)
    page = Paginator(Event.objects.order_by("-pk"), 100).get_page(request.GET.get("page"))
    return render(request, "accounts/log.html", {"page": page})
