from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, viewsets
from rest_framework import serializers as s
from rest_framework.decorators import action
from rest_framework.exceptions import PermissionDenied
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from generation import uploads
from generation.access import signed_in
from generation.api.common import VisibleId, read
from generation.models import Job, Upload
from generation.names import MAX_NAME


class NewUpload(s.Serializer[Any]):
    file = s.FileField()
    holds = s.ChoiceField(Upload.Holds.choices, help_text="`lines` is one response a line, and needs `job`.")
    name = s.CharField(max_length=MAX_NAME, default="", allow_blank=True, help_text="The file's name otherwise.")
    encoding = s.CharField(max_length=40, default="utf-8")
    job = VisibleId(queryset=Job.objects.all(), required=False, help_text="The job that its responses join.")
    confirmed = s.BooleanField(default=False, help_text="Store it without a preview.")


class UploadSerializer(s.ModelSerializer[Upload]):
    preview = s.DictField(allow_null=True)
    stored = s.BooleanField(help_text="Once true, `corpus` or `job` is the result.")

    class Meta:
        model = Upload
        fields = ["id", "holds", "name", "file_name", "pending", "error", "preview", "stored", "corpus", "job"]


class Uploads(mixins.RetrieveModelMixin, mixins.DestroyModelMixin, viewsets.GenericViewSet[Upload]):
    """Your files, kept for a day. A worker reads a large one: ask until `pending` is false, then see `error`."""

    lookup_value_converter = "int"
    serializer_class = UploadSerializer
    parser_classes = [MultiPartParser]

    def get_queryset(self) -> QuerySet[Upload]:
        return Upload.objects.filter(owner=self.request.user.pk)

    @extend_schema(request=NewUpload, responses={201: UploadSerializer})
    def create(self, request: Request) -> Response:
        """Send a corpus or responses. It is read for a preview, and stored only once confirmed."""
        user, given = signed_in(request), read(NewUpload, request)
        if given.get("job") and not given["job"].is_managed_by(user):
            raise PermissionDenied("Only its owner or an admin may add to this job.")
        return Response(UploadSerializer(uploads.receive(owner=user, **given)).data, 201)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def confirm(self, request: Request, pk: int) -> Response:
        """Store all of it, or nothing. Confirming twice stores once."""
        uploads.confirm(upload := self.get_object())
        return Response(UploadSerializer(upload).data)

    def perform_destroy(self, upload: Upload) -> None:
        uploads.withdraw(upload)
