"""What the API takes and gives for jobs."""

from typing import Any

from rest_framework import serializers as s

from generation import exports
from generation.api.common import SHAREABLE_FIELDS, DecodingSerializer, ShareableSerializer, VisibleId
from generation.corpora import HELD_OUT
from generation.jobs import MAX_SEED
from generation.models import Corpus, Job, System
from generation.names import MAX_NAME


class JobSystemSerializer(s.ModelSerializer[System]):
    class Meta:
        model = System
        fields = ["id", "name", "kind"]


class JobSerializer(ShareableSerializer):
    systems = JobSystemSerializer(many=True)
    decoding = DecodingSerializer()
    state = s.CharField(help_text=", ".join(Job.State.values))

    class Meta:
        model = Job
        fields = [*SHAREABLE_FIELDS, "corpus", "systems", "seed", "decoding", "state", "error"]


class NewJob(s.Serializer[Any]):
    name = s.CharField(max_length=MAX_NAME)
    corpus = VisibleId(queryset=Corpus.objects.all())
    systems = VisibleId(queryset=System.objects.all(), many=True, allow_empty=False)
    contexts = s.IntegerField(min_value=1, default=None, allow_null=True, help_text="Null takes the whole split.")
    split = s.ChoiceField(HELD_OUT, default="test")
    seed = s.IntegerField(min_value=0, max_value=MAX_SEED, default=0)
    decoding = DecodingSerializer(required=False)


class JobExtension(s.Serializer[Any]):
    contexts = s.IntegerField(min_value=1, required=False, help_text="How many the job should have in all.")
    systems = VisibleId(queryset=System.objects.all(), many=True, required=False)


class SystemProgressSerializer(s.Serializer[Any]):
    system = JobSystemSerializer()
    total = s.IntegerField()
    done = s.IntegerField(help_text="Failed contexts included.")
    failed = s.IntegerField()
    per_second = s.FloatField(allow_null=True)


class JobProgressSerializer(s.Serializer[Any]):
    state = s.CharField(help_text=", ".join(Job.State.values))
    contexts = s.IntegerField()
    total = s.IntegerField()
    done = s.IntegerField(help_text="Failed contexts included.")
    failed = s.IntegerField()
    per_second = s.FloatField(allow_null=True)
    seconds_left = s.FloatField(allow_null=True, help_text="For the systems whose speed is known.")
    jobs_ahead = s.IntegerField(help_text="How many workers must finish before they come to this one.")
    error = s.CharField()
    scoring = s.BooleanField(help_text="The automatic metrics are on their way.")
    scoring_error = s.CharField()
    queues_without_worker = s.ListField(child=s.CharField())
    systems = SystemProgressSerializer(many=True)


class JobResponseSerializer(s.Serializer[Any]):
    context_id = s.CharField(source="context.key")
    context = s.ListField(source="context.turns", child=s.CharField())  # type: ignore[assignment]
    reference = s.CharField(source="context.reference", allow_null=True)
    system = s.CharField(source="system.name")
    response = s.SerializerMethodField(help_text="Null if the context failed.")
    error = s.CharField()

    def get_response(self, response: Any) -> str | None:
        return None if response.error else response.text


class ResponsesQuery(s.Serializer[Any]):
    failed = s.BooleanField(default=False, help_text="Only the failed contexts.")


class JobMetricsSerializer(s.Serializer[Any]):
    metrics = s.DictField(allow_null=True, help_text="Null until a worker has scored the finished job.")


class JobExportQuery(s.Serializer[Any]):
    format = s.ChoiceField(exports.FORMATS, default="jsonl")
