"""Where a researcher stands on the way from an empty site to results."""

from collections.abc import Sequence
from typing import NamedTuple

from django.contrib.auth.models import User

from evaluation.models import Study
from evaluation.rating.leases import leased_to_others
from generation.models import Corpus, Job

STAGES = ("Corpus", "Systems", "Job", "Study", "Ratings", "Results")


class Step(NamedTuple):
    stage: str
    title: str
    text: str
    action: str
    url: str


def next_step(user: User, studies: Sequence[Study], jobs: Sequence[Job]) -> Step:
    """Follows up whichever is newer, the latest study or the latest job. Both lists have the newest first."""
    if studies and not (jobs and jobs[0].created_at > studies[0].created_at):
        return _for_study(studies[0])
    if jobs:
        return _for_job(jobs[0])
    if Corpus.visible_to(user).exists():
        text = "Choose the systems to compare. Each answers the same sampled contexts of your corpus."
        return Step("Job", "Generate responses", text, "Queue a job", "/jobs/new/")
    text = (
        "Upload Cornell, Ubuntu, DailyDialog or your own dialogues. Systems will answer contexts from its test split."
    )
    return Step("Corpus", "Start with a corpus", text, "Upload a corpus", "/corpora/new/")


def _for_job(job: Job) -> Step:
    if job.state == Job.State.DONE:
        text = f"The responses of “{job.name}” are ready to be rated."
        return Step("Study", "Design a study", text, "New study", f"/studies/new/?job={job.pk}")
    title = "Responses are on their way" if job.state == Job.State.RUNNING else "A job needs your attention"
    return Step("Job", title, f"“{job.name}”: {job.state}.", "Open the job", f"/jobs/{job.pk}/")


def _for_study(study: Study) -> Step:
    home = f"/studies/{study.pk}/"
    if study.state == Study.State.DRAFT:
        text = f"Check that “{study.name}” gives no system away, and try it as an annotator."
        return Step("Study", "Launch your study", text, "Open the draft", home)
    if study.state == Study.State.CLOSED:
        return Step("Results", "Read the results", f"“{study.name}” is closed.", "Results", f"{home}results/")
    if not study.assignments.filter(annotator__isnull=False).exists():
        text = f"Nobody has started on “{study.name}” yet. Each annotator needs only a link."
        return Step("Ratings", "Send out the links", text, "Annotators' links", f"{home}annotators/")
    held = leased_to_others(study, None).filter(seat__isnull=False)
    if study.assignments.filter(annotator=None).exists() or held.exists():
        text = f"Annotators have started on “{study.name}”. See how far they are, and how carefully they rate."
        return Step("Ratings", "Follow the ratings", text, "Monitor", home)
    return Step("Results", "Read the results", f"“{study.name}” has its ratings.", "Results", f"{home}results/")
