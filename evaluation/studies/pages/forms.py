"""The short forms. Each only reads what was typed: the functions that they feed decide what is allowed."""

from datetime import timedelta
from typing import Any

from django import forms
from django.contrib.auth.models import User

from evaluation.models import Study
from evaluation.studies.recruiting import MAX_INVITED
from evaluation.studies.seats import MAX_SEATS
from generation.models import Job


class Text(forms.CharField):
    """Browsers send every line break as CR LF."""

    def __init__(self, rows: int, **options: Any) -> None:
        super().__init__(widget=forms.Textarea({"rows": rows, "dir": "auto"}), **options)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class Lines(Text):
    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).split("\n") if line.strip()]


class Minutes(forms.IntegerField):
    def prepare_value(self, value: Any) -> Any:
        return max(1, round(value.total_seconds() / 60)) if isinstance(value, timedelta) else value

    def clean(self, value: Any) -> timedelta:
        return timedelta(minutes=super().clean(value))


class Numbered(forms.ModelChoiceField):
    """Two jobs, or two people's studies, may have one name."""

    def label_from_instance(self, thing: Any) -> str:
        return f"{thing} (no. {thing.pk})"


class JobChoice(forms.Form):
    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.jobs = Job.visible_to(user).order_by("-pk")
        self.fields["job"].queryset = self.jobs  # type: ignore[attr-defined]


class NewStudyForm(JobChoice):
    job = Numbered(Job.objects.none(), empty_label=None, help_text="Whose responses will be rated.")
    name = forms.CharField(max_length=200, required=False, help_text="The job's name, unless you give another.")


class StudyFileForm(JobChoice):
    prefix = "toml"
    file = forms.FileField(label="Study file", widget=forms.FileInput({"accept": ".toml"}))
    job = Numbered(Job.objects.none(), required=False, empty_label="The one that the file names")


class WorkloadForm(forms.Form):
    name = forms.CharField(max_length=200)
    quota = forms.IntegerField(
        min_value=1, required=False, help_text="The most contexts that one person rates. Empty: no limit."
    )
    lease = Minutes(
        label="Lease, in minutes",
        min_value=1,
        max_value=30 * 24 * 60,
        help_text="After this long, a context that someone has left unfinished may go to another person.",
    )


class PlanForm(forms.Form):
    annotators = forms.IntegerField(min_value=1, max_value=MAX_SEATS, required=False)
    pilot = Numbered(Study.objects.none(), label="Estimate from", required=False, empty_label="Stated defaults")

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        pilots = Study.visible_to(user).exclude(state=Study.State.DRAFT).filter(simulated=False).order_by("-pk")
        self.fields["pilot"].queryset = pilots  # type: ignore[attr-defined]


class LaunchForm(forms.Form):
    links = forms.IntegerField(
        label="Personal links to make",
        min_value=0,
        max_value=MAX_INVITED,
        help_text="You can make more later. Give 0 if everyone will come from a panel such as Prolific.",
    )


class InviteForm(forms.Form):
    count = forms.IntegerField(
        label="How many", min_value=0, max_value=MAX_INVITED, required=False, help_text="In all, named or not."
    )
    names = Lines(
        3, label="Or their names", required=False, help_text="One a line. Exports of ratings never hold them."
    )


class RatingsForm(forms.Form):
    ratings_per_response = forms.IntegerField(min_value=1)


class PanelForm(forms.Form):
    enabled = forms.BooleanField(label="Let anyone who has the open link join", required=False)
    id_parameter = forms.CharField(
        required=False,
        help_text="The query parameter in which the panel sends a participant's id. "
        "Empty: no id is asked for, and nothing stops a person from joining twice.",
    )
    completion_url = forms.CharField(
        label="Completion link",
        required=False,
        widget=forms.URLInput({"placeholder": "https://app.prolific.com/submissions/complete?cc=CODE"}),
        help_text="Shown to those who have finished.",
    )


class ShareForm(forms.Form):
    usernames = Lines(2, label="Account names", required=False, help_text="One a line.")


class DeleteForm(forms.Form):
    confirmation = forms.CharField(label="Type the study's name to confirm", required=False)


class ExcludeForm(forms.Form):
    reason = forms.CharField(help_text="It is logged and exported, so leave out who they are.")
