"""The shapes of the results API."""

from rest_framework import serializers as fields
from rest_framework.serializers import Serializer

from evaluation.results.exports import SCOPES
from generation.metrics.catalog import LABELS

SORTS = {"gap": "Largest gap", "disagreement": "Most disagreement", "order": "Order of the study"}


class ScopeQuery(Serializer):
    scope = fields.ChoiceField(SCOPES, default="job", help_text="What the automatic metrics are over.")


class ExportQuery(ScopeQuery):
    format = fields.CharField(default="", help_text="csv, xlsx, md, tex, json, jsonl, svg, pdf or zip, as fits `what`.")
    metric = fields.ChoiceField(list(LABELS), required=False, help_text="The one that the `metrics` figure shows.")


class ExamplesQuery(Serializer):
    sort = fields.ChoiceField(list(SORTS), default="gap")
    criterion = fields.CharField(default="", help_text="Default: the first.")
    a = fields.CharField(default="", help_text="The gap is this system's mean minus `b`'s. Default: the best.")
    b = fields.CharField(default="", help_text="Default: the worst.")


class Bounded(Serializer):
    low = fields.FloatField(allow_null=True, help_text="Of the 95% interval.")
    high = fields.FloatField(allow_null=True)


class TestForTheseAnnotators(Bounded):
    t = fields.FloatField()
    df = fields.FloatField()
    p = fields.FloatField()


class ZScore(Bounded):
    system = fields.CharField()
    criterion = fields.CharField()
    mean = fields.FloatField()


class Mean(ZScore):
    ratings = fields.IntegerField()
    contexts = fields.IntegerField()
    annotators = fields.IntegerField()
    distribution = fields.DictField(child=fields.IntegerField())
    for_these_annotators = TestForTheseAnnotators(allow_null=True)
    note = fields.CharField()
    cluster = fields.IntegerField()


class Difference(Bounded):
    criterion = fields.CharField()
    difference = fields.FloatField(allow_null=True)
    p = fields.FloatField(allow_null=True)
    p_holm = fields.FloatField(allow_null=True)


class Pair(Difference):
    a = fields.CharField()
    b = fields.CharField()
    wins = fields.IntegerField()
    ties = fields.IntegerField()
    losses = fields.IntegerField()
    annotators = fields.IntegerField()
    for_these_annotators = TestForTheseAnnotators(allow_null=True)
    p_holm_for_these_annotators = fields.FloatField(allow_null=True)
    note = fields.CharField()


class PositionEffect(Difference):
    by_position = fields.DictField(child=fields.FloatField())


class Agreement(Bounded):
    criterion = fields.CharField()
    alpha = fields.FloatField(allow_null=True)
    exact = fields.FloatField(allow_null=True)
    within_one = fields.FloatField(allow_null=True)
    responses = fields.IntegerField()
    note = fields.CharField()


class MetricValue(Bounded):
    system = fields.CharField()
    role = fields.CharField(help_text="system, reference or floor")
    metric = fields.CharField()
    value = fields.FloatField(allow_null=True)
    n = fields.IntegerField()
    signature = fields.CharField()
    note = fields.CharField()


class Correlation(Bounded):
    metric = fields.CharField()
    criterion = fields.CharField()
    spearman = fields.FloatField(allow_null=True)
    responses = fields.IntegerField()
    pearson_over_systems = fields.FloatField(allow_null=True)
    systems = fields.IntegerField()


class Comparison(Serializer):
    systems = Mean(many=True)
    pairs = Pair(many=True)


class StudyResults(Comparison):
    name = fields.CharField()
    simulated = fields.BooleanField()
    verdict = fields.CharField()
    warnings = fields.ListField(child=fields.CharField())
    agreement = Agreement(many=True)
    z_scores = ZScore(many=True)
    position_effects = PositionEffect(many=True)
    with_excluded = Comparison(allow_null=True)
    counts = fields.DictField(child=fields.IntegerField())
    metrics_note = fields.CharField()
    metrics = MetricValue(many=True)
    correlations = Correlation(many=True)


class ExampleScores(Serializer):
    criterion = fields.CharField()
    mean = fields.FloatField(allow_null=True)
    scores = fields.ListField(child=fields.IntegerField())


class ExampleAnswer(Serializer):
    system = fields.CharField()
    response = fields.CharField()
    shown = fields.CharField()
    criteria = ExampleScores(many=True)


class Example(Serializer):
    context_id = fields.CharField()
    turns = fields.ListField(child=fields.CharField())
    reference = fields.CharField(allow_null=True)
    measure = fields.FloatField(allow_null=True, help_text="What the list is sorted by.")
    answers = ExampleAnswer(many=True)
    simulated = fields.BooleanField()
