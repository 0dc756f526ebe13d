"""Fills an empty site with the paper's experiment in miniature."""

from pathlib import Path

from django.conf import settings

from annotation_site import experiment
from evaluation.models import Annotator, Study
from evaluation.results.simulate import simulate_ratings
from evaluation.studies import recruiting
from generation import watching
from generation.models import Corpus

DIALOGUES = Path(__file__).with_name("dialogues.jsonl")
CORPUS = "Sample dialogues (model-written)"
OPEN_STUDY = "Demo: ready to rate"
FINISHED_STUDY = "Demo: simulated ratings"


def seed(say: experiment.Say) -> str | None:
    """Needs a running worker. Returns an annotator's link for as long as the demo study is open."""
    seeded = settings.HOME / "demo_seeded"  # a demo that was deleted stays away
    if not seeded.exists() and not Corpus.objects.exclude(name=CORPUS).exists():
        say("Setting up the demo; this takes about a minute, once.")
        _run_experiment(say)
        seeded.touch()
    annotators = Annotator.objects.filter(study__name=OPEN_STUDY, study__owner=None, study__state=Study.State.OPEN)
    annotator = annotators.filter(revoked=False).order_by("number").first()
    return recruiting.link(annotator) if annotator else None


def _run_experiment(say: experiment.Say) -> None:
    import torch

    torch.set_num_threads(1)  # networks this small gain nothing from more, which stall on a busy machine
    corpus = experiment.corpus_from(CORPUS, DIALOGUES)
    systems = experiment.trained_systems("demo", corpus, "demo", seed=0, overrides={}, say=say, quiet=True)
    job = experiment.queued_job("Demo: four models", corpus, systems, seed=0)
    watching.wait_for(job)
    finished = experiment.launched_study(FINISHED_STUDY, job, simulated=True)
    if finished.state == Study.State.OPEN:
        simulate_ratings(finished, seed=0)
        Study.objects.filter(pk=finished.pk).update(state=Study.State.CLOSED)
    experiment.launched_study(OPEN_STUDY, job)
