from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from django.db.models import QuerySet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, viewsets
from rest_framework import serializers as s
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from csrr_model.errors import Refusal
from generation import renaming, systems, trials
from generation.access import signed_in
from generation.api.common import (
    SHAREABLE_FIELDS,
    DecodingSerializer,
    Shareables,
    ShareableSerializer,
    VisibleId,
    decoding_from,
    read,
)
from generation.api_base import IsAdmin
from generation.models import System, Trial
from generation.names import MAX_NAME


class SystemSerializer(ShareableSerializer):
    origin = s.CharField(help_text="The model's id or its folder's name, which tells systems of one name apart.")
    settings = s.SerializerMethodField(help_text="Paths, addresses and key variables are shown to admins only.")

    class Meta:
        model = System
        fields = [*SHAREABLE_FIELDS, "kind", "origin", "settings"]

    def get_settings(self, system: System) -> dict[str, Any]:
        return systems.settings_for(system, self.context["request"].user)


class NewSystem(s.Serializer[Any]):
    name = s.CharField(max_length=MAX_NAME, default="", allow_blank=True, help_text="The model's own name otherwise.")
    shared = s.BooleanField(default=True)


class NewSystemName(s.Serializer[Any]):
    name = s.CharField(max_length=MAX_NAME)


class NewCheckpoint(NewSystem):
    path = s.CharField(help_text="A folder on the server: absolute, or relative to the data folder.")


class NewHubModel(NewSystem):
    model = s.CharField()
    prompt = s.CharField(default=systems.DEFAULT_PROMPT, allow_blank=True)


class NewEndpoint(NewHubModel):
    url = s.CharField()
    key_variable = s.CharField(default="", allow_blank=True, help_text="The workers' variable that holds the key.")
    concurrency = s.IntegerField(min_value=1, max_value=systems.MAX_CONCURRENCY, default=4)


class Systems(Shareables):
    """Systems that you own or that are shared, the built-in floors among them."""

    model = System
    serializer_class = SystemSerializer

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        systems.add_floors()
        return super().list(request, *args, **kwargs)

    @extend_schema(request=NewCheckpoint, responses={201: SystemSerializer})
    @action(detail=False, methods=["post"], permission_classes=[IsAdmin])
    def checkpoint(self, request: Request) -> Response:
        """Register a folder that csrr_model trained. Admins only."""
        return self._register(systems.register_checkpoint, NewCheckpoint)

    @extend_schema(request=NewHubModel, responses={201: SystemSerializer})
    @action(detail=False, methods=["post"], permission_classes=[IsAdmin])
    def hub(self, request: Request) -> Response:
        """Register a Hugging Face model. Admins only."""
        return self._register(systems.register_hub_model, NewHubModel)

    @extend_schema(request=NewEndpoint, responses={201: SystemSerializer})
    @action(detail=False, methods=["post"], permission_classes=[IsAdmin])
    def endpoint(self, request: Request) -> Response:
        """Register an OpenAI-compatible endpoint. Admins only."""
        return self._register(systems.register_endpoint, NewEndpoint)

    @extend_schema(request=NewSystemName)
    @action(detail=True, methods=["post"])
    def rename(self, request: Request, pk: int) -> Response:
        """Change what it is called in every job, study and table."""
        renaming.rename(system := self.managed_object(), read(NewSystemName, request)["name"], signed_in(request))
        return self.answer(system)

    @extend_schema(responses=OpenApiTypes.OBJECT)
    @action(detail=True)
    def training(self, request: Request, pk: int) -> Response:
        """A checkpoint's manifest. Its `history` holds the training curves."""
        system = self.get_object()
        if system.kind != System.Kind.CHECKPOINT:
            raise Refusal(f"{system.name!r} is no checkpoint.")
        return Response(asdict(systems.manifest_of(system)))

    def _register(self, register: Callable[..., System], shape: type[NewSystem]) -> Response:
        return self.answer(register(owner=signed_in(self.request), **read(shape, self.request)), 201)


class NewTrial(s.Serializer[Any]):
    system = VisibleId(queryset=System.objects.all())
    turns = s.ListField(child=s.CharField(), min_length=1, max_length=100)
    decoding = DecodingSerializer(required=False)


class TrialSerializer(s.ModelSerializer[Trial]):
    turns = s.ListField(child=s.CharField())

    class Meta:
        model = Trial
        fields = ["id", "system", "turns", "pending", "reply", "error"]


class Trials(mixins.RetrieveModelMixin, viewsets.GenericViewSet[Trial]):
    """One reply to a dialogue of your own. A worker gives it, so ask until `pending` is false. Kept for a day."""

    lookup_value_converter = "int"
    serializer_class = TrialSerializer

    def get_queryset(self) -> QuerySet[Trial]:
        return Trial.objects.filter(owner=self.request.user.pk)

    @extend_schema(request=NewTrial, responses={201: TrialSerializer})
    def create(self, request: Request) -> Response:
        given = read(NewTrial, request)
        trial = trials.start_trial(given["system"], given["turns"], signed_in(request), decoding_from(given))
        return Response(TrialSerializer(trial).data, 201)
