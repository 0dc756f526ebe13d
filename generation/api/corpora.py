from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from generation.api.common import SHAREABLE_FIELDS, Shareables, ShareableSerializer, read
from generation.corpora import HELD_OUT
from generation.models import Corpus


class CorpusSerializer(ShareableSerializer):
    dialogues = s.DictField(child=s.IntegerField(), help_text="How many each split has.")
    dropped = s.DictField(child=s.IntegerField(), help_text="How many were left out, by reason.")

    class Meta:
        model = Corpus
        fields = [*SHAREABLE_FIELDS, "format", "dialogues", "dropped"]


class CorpusContextSerializer(s.Serializer[Any]):
    context_id = s.CharField(source="key")
    context = s.ListField(source="turns", child=s.CharField())  # type: ignore[assignment]
    reference = s.CharField(allow_null=True)


class SplitQuery(s.Serializer[Any]):
    split = s.ChoiceField(HELD_OUT, default="test")


class Corpora(Shareables):
    """Corpora that you own or that are shared. `POST /api/uploads/` makes one."""

    model = Corpus
    serializer_class = CorpusSerializer

    @extend_schema(parameters=[SplitQuery], responses=CorpusContextSerializer(many=True))
    @action(detail=True)
    def contexts(self, request: Request, pk: int) -> Response:
        """The contexts of a held-out split."""
        found = self.get_object().contexts.filter(**read(SplitQuery, request, request.query_params))
        return self.page(found.order_by("pk"), CorpusContextSerializer)
