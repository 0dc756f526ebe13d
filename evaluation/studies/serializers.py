"""Studies and annotators as JSON: what the API answers, and commands print with `--json`."""

from rest_framework import serializers as s

from evaluation.models import Annotator, Study
from evaluation.studies import recruiting
from evaluation.studies.description import DesignSerializer


class StudySerializer(DesignSerializer):
    """A study and its settings."""

    id = s.IntegerField()
    job = s.IntegerField(source="job_id")
    state = s.CharField(help_text="draft, open, paused or closed.")
    owner = s.CharField(allow_null=True, help_text="Null if a command made it.")
    shared_with: s.Field = s.StringRelatedField(many=True)
    created_at = s.DateTimeField()
    launched_at = s.DateTimeField(allow_null=True)
    levelled = s.BooleanField(help_text="What `surface` came to at launch.")
    simulated = s.BooleanField(help_text="A program drew its ratings.")
    open_link = s.SerializerMethodField()

    def get_open_link(self, study: Study) -> str | None:
        return recruiting.open_link(study)


class LaunchedSerializer(StudySerializer):
    links = s.SerializerMethodField(help_text="The personal links.")

    def get_links(self, study: Study) -> list[str]:
        return [recruiting.link(annotator) for annotator in recruiting.personal_links(study).filter(revoked=False)]


class StudyProgressSerializer(s.Serializer):
    """A seat is one person's rating of one context."""

    contexts = s.IntegerField()
    complete_contexts = s.IntegerField()
    seats = s.IntegerField()
    finished = s.IntegerField()
    in_hand = s.IntegerField()


class AnnotatorSerializer(s.Serializer):
    number = s.IntegerField()
    pseudonym = s.CharField()
    identity = s.CharField(allow_blank=True, help_text="A name or participant id. Exports never hold it.")
    link = s.SerializerMethodField()
    from_open_link = s.BooleanField()
    started_at = s.DateTimeField(allow_null=True)
    revoked = s.BooleanField()
    excluded_because = s.CharField(allow_blank=True)

    def get_link(self, annotator: Annotator) -> str:
        return recruiting.link(annotator)


class InvitedSerializer(s.Serializer):
    annotators = AnnotatorSerializer(many=True)


class ActedSerializer(s.Serializer):
    detail = s.CharField()
    annotator = AnnotatorSerializer()


class TallySerializer(s.Serializer):
    passed = s.IntegerField()
    met = s.IntegerField()


class StandingSerializer(s.Serializer):
    """How one person has rated."""

    annotator = AnnotatorSerializer()
    rated = s.IntegerField(help_text="Contexts, whether or not they count.")
    counted = s.IntegerField()
    skipped = s.IntegerField()
    seconds = s.FloatField()
    last_active = s.DateTimeField(allow_null=True)
    pace = s.FloatField(source="conduct.pace", allow_null=True, help_text="Median seconds a response.")
    spread = s.FloatField(source="conduct.spread", allow_null=True, help_text="Standard deviation of their scores.")
    agreement = s.FloatField(allow_null=True, help_text="Correlation with the mean of the others.")
    practice = TallySerializer(source="conduct.practice")
    instructed_checks = TallySerializer(source="conduct.instructed")
    degraded_controls = TallySerializer(source="conduct.degraded")
    too_few_controls = s.BooleanField(source="conduct.too_few_controls")
    flags = s.ListField(child=s.CharField())


class NoteSerializer(s.Serializer):
    annotator = s.CharField(source="annotator.pseudonym")
    context_id = s.CharField(source="item.key")
    item = s.CharField(source="item.kind", help_text="rated, practice, instructed or degraded.")
    comment = s.CharField(allow_blank=True)
    skip_reason = s.CharField(allow_blank=True)


class LeakSerializer(s.Serializer):
    what = s.CharField()
    systems = s.DictField(child=s.CharField(), help_text="How much of it each system has.")
    example = s.CharField(allow_blank=True)


class PlanOptionSerializer(s.Serializer):
    design = s.CharField(source="label")
    gap = s.FloatField(allow_null=True)
    hours = s.FloatField()


class PlanSerializer(s.Serializer):
    gap = s.FloatField(allow_null=True, help_text="Points found with 80% power after Holm's correction.")
    single_gap = s.FloatField(allow_null=True, help_text="The same for one comparison chosen in advance.")
    hours = s.FloatField()
    hours_each = s.FloatField()
    scores = s.IntegerField()
    basis = s.CharField()
    options = PlanOptionSerializer(many=True)


class ReviewSerializer(s.Serializer):
    """What launching the draft would give."""

    contexts = s.IntegerField(source="frozen.contexts")
    dropped_contexts = s.IntegerField(source="frozen.dropped")
    levelled = s.BooleanField(source="frozen.levelled")
    habits = LeakSerializer(many=True, help_text="Of case and spacing. Levelling hides them.")
    leaks = LeakSerializer(many=True, help_text="What annotators would still see.")
    warnings = s.ListField(child=s.CharField())
    annotators = s.IntegerField()
    plan = PlanSerializer()
