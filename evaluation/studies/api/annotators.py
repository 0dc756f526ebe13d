"""A study's annotators: their links, how they rate, and who they are."""

from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.studies import downloads, monitor, recruiting
from evaluation.studies.actions import ACTIONS, act
from evaluation.studies.api import requests
from evaluation.studies.api.base import StudyViewSet, file_of
from evaluation.studies.api.requests import read
from evaluation.studies.serializers import ActedSerializer, InvitedSerializer, StandingSerializer
from generation.access import signed_in
from generation.attachments import attachment

ACTION = OpenApiParameter(
    "verb",
    str,
    OpenApiParameter.PATH,
    enum=list(ACTIONS),
    description="\n".join(f"* `{name}`: {effect}" for name, effect in ACTIONS.items()),
)


@extend_schema(tags=["annotators"])
class Annotators(StudyViewSet):
    serializer_class = StandingSerializer

    def list(self, request: Request, pk: int) -> Response:
        """Everyone with a link, and their pace, spread, checks, agreement and flags."""
        page = self.paginate_queryset(monitor.standings(self.study, with_agreement=True))
        return self.get_paginated_response(StandingSerializer(page, many=True).data)

    @extend_schema(request=requests.Invitation, responses={201: InvitedSerializer})
    def create(self, request: Request, pk: int) -> Response:
        """Makes personal links."""
        invited = recruiting.invite(self.study, **read(requests.Invitation, request.data))
        return Response(InvitedSerializer({"annotators": invited}).data, 201)

    def retrieve(self, request: Request, pk: int, number: int) -> Response:
        """One annotator: A003 is number 3."""
        person = get_object_or_404(self.study.annotators, number=number)
        return Response(StandingSerializer(monitor.standing(person)).data)

    @extend_schema(
        operation_id="studies_annotators_act",
        parameters=[ACTION],
        request=requests.AnnotatorAction,
        responses=ActedSerializer,
    )
    def act(self, request: Request, pk: int, number: int, verb: str) -> Response:
        """Excludes an annotator, or changes their link or identity. None of these deletes a rating."""
        person = get_object_or_404(self.study.annotators, number=number)
        detail = act(person, verb, signed_in(request), **read(requests.AnnotatorAction, request.data))
        return Response(ActedSerializer({"detail": detail, "annotator": person}).data)

    @extend_schema(responses={204: None})
    def erase_all(self, request: Request, pk: int) -> Response:
        """Erases every name and participant id, and turns off the open link. Ratings stay."""
        recruiting.erase_identities(self.study, signed_in(request))
        return Response(status=204)

    @extend_schema(responses=file_of("text/csv"))
    def links(self, request: Request, pk: int) -> StreamingHttpResponse:
        """The personal links that work."""
        return attachment(request, downloads.links(self.study, signed_in(request)))

    @extend_schema(responses=file_of("text/csv"))
    def payment(self, request: Request, pk: int) -> StreamingHttpResponse:
        """Who did how much, with their identities. Keep it apart from the ratings."""
        return attachment(request, downloads.payment(self.study, signed_in(request)))
