"""People and the log in the REST API. Admins only."""

from typing import Any

from django.contrib.auth.models import User
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from annotation_site.accounts import people
from generation.access import signed_in
from generation.api_base import IsAdmin
from generation.models import Event


class PersonSerializer(serializers.ModelSerializer[User]):
    name = serializers.CharField(source="username", max_length=150)
    admin = serializers.BooleanField(source="is_superuser", required=False)
    active = serializers.BooleanField(source="is_active", read_only=True)

    class Meta:
        model = User
        fields = ["id", "name", "admin", "active", "last_login"]
        read_only_fields = ["last_login"]

    def create(self, data: dict[str, Any]) -> User:
        return people.add(data["username"], admin=data.get("is_superuser", False), by=self.context["request"].user)


class PersonChangeSerializer(serializers.Serializer[User]):
    admin = serializers.BooleanField()
    active = serializers.BooleanField()


class SignInLinkSerializer(serializers.Serializer[dict[str, str]]):
    link = serializers.URLField()


class People(mixins.CreateModelMixin, viewsets.ReadOnlyModelViewSet[User]):
    """Accounts. A new one has no password: send its owner a sign-in link."""

    queryset = User.objects.order_by("pk")
    serializer_class = PersonSerializer
    lookup_value_converter = "int"
    permission_classes = [IsAdmin]

    @extend_schema(request=PersonChangeSerializer)
    def partial_update(self, request: Request, pk: int) -> Response:
        person = self.get_object()
        wanted = PersonChangeSerializer(data=request.data, partial=True)
        wanted.is_valid(raise_exception=True)
        now = {"admin": person.is_superuser, "active": person.is_active}
        people.change(person, **now | wanted.validated_data, by=signed_in(request))
        return Response(PersonSerializer(person).data)

    @extend_schema(request=None, responses=SignInLinkSerializer)
    @action(detail=True, methods=["post"])
    def link(self, request: Request, pk: int) -> Response:
        """A link with which the account's owner chooses a password."""
        return Response({"link": people.new_link(self.get_object(), signed_in(request))})


class EventSerializer(serializers.ModelSerializer[Event]):
    class Meta:
        model = Event
        fields = ["at", "who", "action", "subject", "detail"]


class Log(mixins.ListModelMixin, viewsets.GenericViewSet[Event]):
    """Launches, exclusions, exports, deletions and changes to accounts, newest first."""

    queryset = Event.objects.order_by("-pk")
    serializer_class = EventSerializer
    permission_classes = [IsAdmin]


router = SimpleRouter(use_regex_path=False)
router.register("people", People)
router.register("log", Log)
urlpatterns = router.urls
