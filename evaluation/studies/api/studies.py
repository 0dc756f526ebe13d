"""Making, checking, launching and running a study."""

from django.http import StreamingHttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.models import Study
from evaluation.studies import downloads, drafts, lifecycle, monitor, recruiting
from evaluation.studies.api import requests
from evaluation.studies.api.base import StudyViewSet, chosen, file_of
from evaluation.studies.api.requests import read
from evaluation.studies.description import MAX_FILE_BYTES, DesignSerializer, draft_from, read_toml, settings_for
from evaluation.studies.launch import launch
from evaluation.studies.pages.access import owned_study
from evaluation.studies.removal import delete_study
from evaluation.studies.review import review
from evaluation.studies.serializers import (
    LaunchedSerializer,
    NoteSerializer,
    ReviewSerializer,
    StudyProgressSerializer,
    StudySerializer,
)
from generation.access import signed_in
from generation.attachments import attachment
from generation.models import Job


def _answer(study: Study, status: int = 200) -> Response:
    return Response(StudySerializer(study).data, status)


@extend_schema(tags=["studies"])
class Studies(StudyViewSet):
    serializer_class = StudySerializer

    def list(self, request: Request) -> Response:
        """Your studies and those shared with you, newest first."""
        studies = Study.visible_to(signed_in(request)).select_related("owner").order_by("-pk")
        page = self.paginate_queryset(studies.prefetch_related("systems", "criteria", "shared_with"))
        return self.get_paginated_response(StudySerializer(page, many=True).data)

    @extend_schema(request=requests.NewStudy)
    def create(self, request: Request) -> Response:
        """A draft: by default all the job's systems and contexts, and the paper's criteria, each rated by 7 people."""
        user, design = signed_in(request), read(requests.NewStudy, request.data)
        job = chosen(Job.visible_to(user), design["job"])
        settings = settings_for(job, design)
        name = settings.pop("name", "") or drafts.unused_name(job.name, user)
        return _answer(drafts.draft_study(name, job, user, **settings), 201)

    def retrieve(self, request: Request, pk: int) -> Response:
        """A study and its settings."""
        return _answer(self.study)

    @extend_schema(request=DesignSerializer)
    def partial_update(self, request: Request, pk: int) -> Response:
        """After launch only name, lease_minutes, quota, id_parameter and completion_url can change."""
        study = self.study
        drafts.revise(study, **settings_for(study.job, read(DesignSerializer, request.data)))
        return _answer(study)

    @extend_schema(parameters=[requests.StudyDeletion])
    def destroy(self, request: Request, pk: int) -> Response:
        """Deletes the study and its ratings for good. Only its owner or an admin may."""
        study = owned_study(request, pk)
        delete_study(study, signed_in(request), read(requests.StudyDeletion, request.query_params)["confirm"])
        return Response(status=204)

    @extend_schema(responses=file_of("application/toml"))
    def file(self, request: Request, pk: int) -> StreamingHttpResponse:
        """The design as a study file."""
        return attachment(request, downloads.study_file(self.study))

    @extend_schema(parameters=[requests.PlanQuery], responses=ReviewSerializer)
    def review(self, request: Request, pk: int) -> Response:
        """A draft's blinding check, the gap that it can detect, and the hours that it needs."""
        study, query = self.study, read(requests.PlanQuery, request.query_params)
        if "pilot" in query:
            query["pilot"] = chosen(Study.visible_to(signed_in(request)), query["pilot"])
        return Response(ReviewSerializer(review(study, **query)).data)

    @extend_schema(request=requests.Launch, responses=LaunchedSerializer)
    def launch(self, request: Request, pk: int) -> Response:
        """Freezes a draft and opens it to annotators."""
        study = self.study
        launch(study, signed_in(request), read(requests.Launch, request.data).get("annotators"))
        return Response(LaunchedSerializer(study).data)

    @extend_schema(request=None)
    def set_state(self, request: Request, pk: int, state: str) -> Response:
        """A paused or closed study gives out no work. Either can be resumed."""
        study = self.study
        lifecycle.set_state(study, state, signed_in(request))
        return _answer(study)

    @extend_schema(request=requests.MoreRatings)
    def extend(self, request: Request, pk: int) -> Response:
        """Raises the ratings per response of a launched study."""
        study = self.study
        lifecycle.raise_ratings(study, by=signed_in(request), **read(requests.MoreRatings, request.data))
        return _answer(study)

    @extend_schema(request=requests.Clone, responses={201: StudySerializer})
    def clone(self, request: Request, pk: int) -> Response:
        """A draft of the same design, without annotators or ratings."""
        return _answer(drafts.clone(self.study, signed_in(request), **read(requests.Clone, request.data)), 201)

    @extend_schema(request=requests.OpenLink)
    def open_link(self, request: Request, pk: int) -> Response:
        """Turns the one link for a panel on or off. Turned on again, it is a new link."""
        study = self.study
        recruiting.set_open_link(study, **read(requests.OpenLink, request.data))
        return _answer(study)

    @extend_schema(request=requests.Sharing)
    def share(self, request: Request, pk: int) -> Response:
        """Sets who else may do all that the owner does, but share and delete."""
        study = owned_study(request, pk)
        lifecycle.share(study, by=signed_in(request), **read(requests.Sharing, request.data))
        return _answer(study)

    @extend_schema(responses=StudyProgressSerializer)
    def progress(self, request: Request, pk: int) -> Response:
        """How much is rated."""
        return Response(StudyProgressSerializer(monitor.progress(self.study)).data)

    @extend_schema(responses=NoteSerializer(many=True))
    def notes(self, request: Request, pk: int) -> Response:
        """Annotators' comments and reasons for skipping, the latest first."""
        page = self.paginate_queryset(monitor.notes(self.study))
        return self.get_paginated_response(NoteSerializer(page, many=True).data)


@extend_schema(tags=["studies"])
class StudyFiles(StudyViewSet):
    parser_classes = [MultiPartParser]

    @extend_schema(request=requests.StudyFile, responses={201: StudySerializer})
    def create(self, request: Request) -> Response:
        """A draft from a study file. A name that is taken gets a number."""
        user, given = signed_in(request), read(requests.StudyFile, request.data)
        design, jobs = read_toml(given["file"].read(MAX_FILE_BYTES + 1), given["file"].name), Job.visible_to(user)
        return _answer(draft_from(design, user, jobs, chosen(jobs, given["job"]) if "job" in given else None), 201)
