from typing import Any

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from generation import exports, imports, jobs
from generation.access import signed_in
from generation.api import job_shapes as shapes
from generation.api.common import Shareables, decoding_from, read
from generation.models import Job
from generation.progress import progress


class Jobs(Shareables):
    """Jobs that you own or that are shared. `POST /api/uploads/` makes one of a responses file."""

    model = Job
    serializer_class = shapes.JobSerializer

    def get_queryset(self) -> QuerySet[Job]:
        return super().get_queryset().prefetch_related("systems").defer("metrics")

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)  # an export may well be asked for as text/csv

    @extend_schema(request=shapes.NewJob, responses={201: shapes.JobSerializer})
    def create(self, request: Request) -> Response:
        """Queue a job. Every system answers the same seeded sample of contexts."""
        given = read(shapes.NewJob, request)
        given["decoding"] = decoding_from(given)
        return self.answer(jobs.queue_job(**given, owner=signed_in(request)), 201)

    @extend_schema(responses=shapes.JobProgressSerializer)
    @action(detail=True)
    def progress(self, request: Request, pk: int) -> Response:
        """How far it is. Ask until `state` is no longer `running`."""
        return Response(shapes.JobProgressSerializer(progress(self.get_object())).data)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: int) -> Response:
        """Stop it, and keep what is finished."""
        jobs.cancel(job := self.managed_object())
        return self.answer(job)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def retry(self, request: Request, pk: int) -> Response:
        """Generate what is missing or failed, and nothing else."""
        jobs.retry(job := self.managed_object(), signed_in(request))
        return self.answer(job)

    @extend_schema(request=shapes.JobExtension)
    @action(detail=True, methods=["post"])
    def extend(self, request: Request, pk: int) -> Response:
        """Add contexts or systems."""
        jobs.extend(job := self.managed_object(), by=signed_in(request), **read(shapes.JobExtension, request))
        return self.answer(job)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def reference(self, request: Request, pk: int) -> Response:
        """Add the human reference as a system. It needs no worker."""
        imports.add_reference(job := self.managed_object())
        return self.answer(job)

    @action(detail=True, methods=["delete"], url_path="systems/<int:system_id>")
    def remove_system(self, request: Request, pk: int, system_id: int) -> Response:
        """Take a system and its responses out of the job."""
        job = self.managed_object()
        jobs.remove_system(job, get_object_or_404(job.systems, pk=system_id), signed_in(request))
        return Response(status=204)

    @extend_schema(parameters=[shapes.ResponsesQuery], responses=shapes.JobResponseSerializer(many=True))
    @action(detail=True)
    def responses(self, request: Request, pk: int) -> Response:
        """The responses so far, in the order that they were stored."""
        job = self.get_object()
        found = job.responses.filter(system__in=job.systems.all()).prefetch_related("context", "system")
        if read(shapes.ResponsesQuery, request, request.query_params)["failed"]:
            found = found.exclude(error="")
        return self.page(found.defer("metrics").order_by("pk"), shapes.JobResponseSerializer)

    @extend_schema(responses=shapes.JobMetricsSerializer)
    @action(detail=True)
    def metrics(self, request: Request, pk: int) -> Response:
        """The automatic metrics of each system, with intervals and signatures."""
        return Response({"metrics": self.get_object().metrics})

    @extend_schema(
        parameters=[
            OpenApiParameter("what", str, OpenApiParameter.PATH, enum=list(exports.COLUMNS)),
            shapes.JobExportQuery,
        ],
        responses={(200, "*/*"): OpenApiTypes.BINARY},
    )
    @action(detail=True, url_path="export/<slug:what>")
    def export(self, request: Request, pk: int, what: str) -> StreamingHttpResponse:
        """The responses as a responses file, or the contexts in the order that one response a line must follow."""
        job, query = self.get_object(), read(shapes.JobExportQuery, request, request.query_params)
        return exports.download(request, job, what, query["format"])
