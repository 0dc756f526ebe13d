"""Who may see and change what. Admins are superusers, every other account is a researcher, and annotators have none."""

from typing import Self, cast

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models
from django.http import HttpRequest


def signed_in(request: HttpRequest) -> User:
    """The request's account. Views are closed to visitors without one unless marked `login_not_required`."""
    return cast(User, request.user)


class Owned(models.Model):
    """Something that a researcher made. What a command made has no owner, and is the admins'."""

    name = models.CharField(max_length=200)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name

    @classmethod
    def shared_with_filter(cls, user: User) -> models.Q:
        """What others have opened to this user."""
        return models.Q(pk__in=[])

    @classmethod
    def owned_by(cls, user: User) -> models.QuerySet[Self]:
        """What the user may delete or share."""
        return cls._default_manager.all() if user.is_superuser else cls._default_manager.filter(owner=user)

    @classmethod
    def visible_to(cls, user: User) -> models.QuerySet[Self]:
        everything = cls._default_manager.all()
        return (
            everything if user.is_superuser else everything.filter(models.Q(owner=user) | cls.shared_with_filter(user))
        )
