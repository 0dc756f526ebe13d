"""What a study found: its statistics, examples and exports."""

from typing import Any

from django.http import StreamingHttpResponse
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer
from rest_framework.views import APIView

from evaluation.results import serializers
from evaluation.results.exports import FORMATS, export
from evaluation.studies.pages.access import visible_study
from generation.access import signed_in
from generation.attachments import attachment


def _query(request: Request, shape: type[Serializer]) -> dict[str, Any]:
    query = shape(data=request.query_params)
    query.is_valid(raise_exception=True)
    return query.validated_data


@extend_schema(tags=["results"])
class ResultsView(APIView):
    @extend_schema(parameters=[serializers.ScopeQuery], responses=serializers.StudyResults)
    def get(self, request: Request, pk: int) -> Response:
        """Every figure of the results page. A figure that is undefined is null, and `note` says why."""
        from evaluation.results.summary import Results

        study, scope = visible_study(request, pk), _query(request, serializers.ScopeQuery)["scope"]
        return Response(Results(study, over_sample=scope == "sample").report.document())


@extend_schema(tags=["results"])
class ExamplesView(GenericAPIView):
    @extend_schema(parameters=[serializers.ExamplesQuery], responses=serializers.Example(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """Contexts with every system's response and its scores."""
        from evaluation.results.examples import examples, ordered_contexts
        from evaluation.results.summary import Results

        results = Results(visible_study(request, pk))
        page = self.paginate_queryset(ordered_contexts(results, **_query(request, serializers.ExamplesQuery)))
        return self.get_paginated_response(serializers.Example(examples(results, page or []), many=True).data)


@extend_schema(tags=["results"])
class ExportView(APIView):
    @extend_schema(
        parameters=[OpenApiParameter("what", str, OpenApiParameter.PATH, enum=list(FORMATS)), serializers.ExportQuery],
        responses={(200, "*/*"): OpenApiTypes.BINARY},
    )
    def get(self, request: Request, pk: int, what: str) -> StreamingHttpResponse:
        """The file that the results page and `rejoinder export` give."""
        study, options = visible_study(request, pk), _query(request, serializers.ExportQuery)
        return attachment(request, export(study, what, by=signed_in(request), **options))

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)  # a client may well ask for text/csv


urlpatterns = [
    path("studies/<int:pk>/results/", ResultsView.as_view()),
    path("studies/<int:pk>/examples/", ExamplesView.as_view()),
    path("studies/<int:pk>/export/<slug:what>/", ExportView.as_view()),
]
