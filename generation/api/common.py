"""What the API's corpora, systems and jobs have in common."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, cast

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework import viewsets
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from csrr_model.config import MAX_BEAM, MAX_REPLY_TOKENS, Decoding
from generation import deletion, sharing
from generation.access import signed_in
from generation.jobs import DEFAULT_DECODING
from generation.models import Shareable

SHAREABLE_FIELDS = ["id", "name", "owner", "shared", "created_at"]


def read(shape: type[s.Serializer[Any]], request: Request, data: Any = None) -> dict[str, Any]:
    """The request's body, or `data`, as checked values."""
    given = shape(data=request.data if data is None else data, context={"request": request})
    given.is_valid(raise_exception=True)
    return given.validated_data


class VisibleId(s.PrimaryKeyRelatedField[Any]):
    """To the caller, what is not shared with them does not exist."""

    def __init__(self, **options: Any) -> None:
        super().__init__(pk_field=s.IntegerField(), **options)

    def get_queryset(self) -> QuerySet[Any]:
        return cast(QuerySet[Any], self.queryset).model.visible_to(signed_in(self.context["request"]))


class DecodingSerializer(s.Serializer[Any]):
    beam = s.IntegerField(min_value=1, max_value=MAX_BEAM, required=False)
    temperature = s.FloatField(min_value=0, required=False, help_text="0 is greedy or beam search; above 0 samples.")
    top_p = s.FloatField(min_value=0, max_value=1, required=False)
    max_tokens = s.IntegerField(min_value=1, max_value=MAX_REPLY_TOKENS, required=False)


def decoding_from(given: Mapping[str, Any]) -> Decoding:
    return Decoding(**asdict(DEFAULT_DECODING) | given.get("decoding", {}))


class ShareableSerializer(s.ModelSerializer[Any]):
    owner = s.CharField(read_only=True, allow_null=True, help_text="Null for what a command made.")


class VisibilitySerializer(s.Serializer[Any]):
    shared = s.BooleanField(help_text="Whether every researcher on this site may see and use it.")


class Shareables(viewsets.ReadOnlyModelViewSet[Any]):
    lookup_value_converter = "int"
    model: type[Shareable]

    def get_queryset(self) -> QuerySet[Any]:
        if getattr(self, "swagger_fake_view", False):
            return self.model._default_manager.none()
        return self.model.visible_to(signed_in(self.request)).select_related("owner").order_by("pk")

    def managed_object(self) -> Any:
        thing = self.get_object()
        if not thing.is_managed_by(signed_in(self.request)):
            raise PermissionDenied(f"Only its owner or an admin may change this {thing.noun}.")
        return thing

    def answer(self, thing: Shareable, status: int = 200) -> Response:
        return Response(self.get_serializer(self.get_queryset().get(pk=thing.pk)).data, status)

    def page(self, rows: Any, shape: type[s.Serializer[Any]]) -> Response:
        return self.get_paginated_response(shape(self.paginate_queryset(rows), many=True).data)

    @extend_schema(request=VisibilitySerializer)
    def partial_update(self, request: Request, pk: int) -> Response:
        """Share it, or stop sharing it."""
        thing = self.managed_object()
        given = VisibilitySerializer(data=request.data, partial=True)
        given.is_valid(raise_exception=True)
        if "shared" in given.validated_data:
            sharing.share(thing, given.validated_data["shared"], signed_in(request))
        return self.answer(thing)

    def destroy(self, request: Request, pk: int) -> Response:
        """Delete it for good. Refused while a job or a study uses it, so no rating is ever lost this way."""
        deletion.delete(self.managed_object(), signed_in(request))
        return Response(status=204)
