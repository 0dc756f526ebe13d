"""The forms of a draft's design."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator

from evaluation.models import MAX_CHECKS, MAX_POINTS, Criterion, Study
from evaluation.studies.pages.forms import Lines, Text, WorkloadForm
from evaluation.studies.protocol import MAX_CRITERIA, Practice, Question
from generation.models import System


class DesignForm(WorkloadForm):
    systems = forms.ModelMultipleChoiceField(System.objects.none(), widget=forms.CheckboxSelectMultiple)
    add_reference = forms.BooleanField(
        label="Add the human reference",
        required=False,
        help_text="What the person really said next, rated blind like any system.",
    )
    sample_size = forms.IntegerField(label="Contexts to sample", min_value=1, required=False)
    drop_incomplete = forms.BooleanField(
        label="Leave out incomplete contexts",
        required=False,
        help_text="Those that a system failed on or did not answer. Otherwise they stop the launch.",
    )
    seed = forms.IntegerField(min_value=0, help_text="Decides the sample and the order of responses.")
    ratings_per_response = forms.IntegerField(min_value=1, help_text="Each by a different person.")
    layout = forms.ChoiceField(choices=Study.Layout.choices, widget=forms.RadioSelect)
    surface = forms.ChoiceField(label="Case and spacing", choices=Study.Surface.choices, widget=forms.RadioSelect)
    guidelines = Text(7, required=False, help_text="Read before starting, and at hand on every screen.")
    consent = Text(
        3, label="Consent text", required=False, help_text="If you give one, nobody starts without agreeing."
    )
    instructed_checks = forms.IntegerField(
        min_value=0, max_value=MAX_CHECKS, help_text="One response on the screen says which score to give it."
    )
    degraded_controls = forms.IntegerField(
        min_value=0,
        max_value=MAX_CHECKS,
        help_text="One response is plainly bad. It takes three or more to flag anyone.",
    )

    def __init__(self, study: Study, data: Any = None) -> None:
        initial = {name: getattr(study, name, None) for name in self.base_fields}
        super().__init__(data, initial={**initial, "systems": list(study.systems.all())})
        job = study.job
        systems = job.systems.order_by("pk")
        self.fields["systems"].queryset = systems  # type: ignore[attr-defined]
        sample, contexts = self.fields["sample_size"], job.contexts.count()
        sample.help_text = f"The job has {contexts:,}. Empty: all of them."
        sample.validators = [*sample.validators, MaxValueValidator(contexts)]
        can_add = not systems.filter(kind=System.Kind.REFERENCE) and job.contexts.exclude(reference=None).exists()
        if not can_add and "add_reference" not in self.data:  # the job may have gained it since the box was ticked
            del self.fields["add_reference"]


class CriterionForm(forms.Form):
    name = forms.CharField(max_length=60)
    question = Text(2)
    labels = Lines(5, help_text=f"One a line, lowest first: 2 to {MAX_POINTS} points.")
    control = forms.ChoiceField(
        label="Degraded control that should score low", choices=Criterion.Control.choices, required=False
    )


CriterionForms = forms.formset_factory(CriterionForm, can_delete=True, max_num=MAX_CRITERIA, absolute_max=MAX_CRITERIA)


def kept_criteria(formset: Any) -> tuple[list[Question], dict[str, str]]:
    """The criteria as they now stand, and the name that each of the earlier ones now has."""
    kept = [form for form in formset if form.cleaned_data and not form.cleaned_data["DELETE"]]
    questions: list[Any] = [{key: form.cleaned_data[key] for key in CriterionForm.base_fields} for form in kept]
    return questions, {form.initial["name"]: form.cleaned_data["name"] for form in kept if form.initial}


class PracticeForm(forms.Form):
    turns = Lines(4, label="Dialogue", help_text="One turn a line.")
    response = Text(2)
    feedback = Text(3, help_text="Shown once they have answered: say what the right scores are, and why.")

    def __init__(self, criteria: Sequence[Criterion], practice: Practice | None, data: Any = None) -> None:
        super().__init__(data, initial=dict(practice or {}))
        self.criteria = criteria
        for criterion in criteria:
            points = [("", "Any"), *((n, f"{n} {label}") for n, label in enumerate(criterion.labels, 1))]
            right = practice["expected"].get(criterion.name, []) if practice else []
            for index, end in enumerate(("from", "to")):
                self.fields[f"{end}{criterion.position}"] = forms.TypedChoiceField(
                    label=f"{criterion.name} {end}",
                    choices=points,
                    coerce=int,
                    required=False,
                    initial=right[index] if right else "",
                )

    def ranges(self) -> list[list[forms.BoundField]]:
        return [[self[f"{end}{criterion.position}"] for end in ("from", "to")] for criterion in self.criteria]

    def practice(self) -> Practice:
        given, expected = self.cleaned_data, {}
        for criterion in self.criteria:
            low, high = given[f"from{criterion.position}"], given[f"to{criterion.position}"]
            if low or high:
                expected[criterion.name] = [low or 1, high or len(criterion.labels)]
        return Practice(turns=given["turns"], response=given["response"], expected=expected, feedback=given["feedback"])
