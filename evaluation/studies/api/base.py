"""What the views of this API share."""

from collections.abc import Sequence
from typing import Any, TypeVar

from django.db.models import Model, QuerySet
from drf_spectacular.types import OpenApiTypes
from rest_framework.parsers import BaseParser, JSONParser
from rest_framework.viewsets import GenericViewSet

from csrr_model.errors import Refusal
from evaluation.models import Study
from evaluation.studies.pages.access import visible_study

M = TypeVar("M", bound=Model)


class StudyViewSet(GenericViewSet):
    parser_classes: Sequence[type[BaseParser]] = [JSONParser]
    queryset = Study.objects.none()  # for the schema

    @property
    def study(self) -> Study:
        return visible_study(self.request, self.kwargs["pk"])

    def perform_content_negotiation(self, request: Any, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)  # a client may ask a file for its own type


def file_of(media_type: str) -> dict[tuple[int, str], OpenApiTypes]:
    return {(200, media_type): OpenApiTypes.BINARY}


def chosen(among: QuerySet[M], pk: int) -> M:
    """Another thing that a request names. Somebody else's is answered like one that does not exist."""
    if found := among.filter(pk=pk).first():
        return found
    raise Refusal(f"There is no {among.model._meta.model_name} {pk}.")
