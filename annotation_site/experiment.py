"""The paper's experiment, step by step. Each step finds what an earlier run left, so a stopped run goes on."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from django.conf import settings

from csrr_model.config import MODELS, Decoding
from csrr_model.corpora import SPLITS, read_corpus
from csrr_model.corpora import Corpus as Dialogues
from csrr_model.errors import Refusal
from evaluation.models import Study
from evaluation.studies import drafts, recruiting
from evaluation.studies.launch import launch
from generation import corpora, jobs, systems
from generation.models import Corpus, Job, System

Say = Callable[[str], object]
ANNOTATORS = 7
RATED_CONTEXTS = 100


def stored_corpus(name: str) -> Corpus | None:
    return Corpus.objects.filter(name=name, owner=None, whole=True).exclude(file="").order_by("pk").first()


def corpus_from(name: str, source: Path) -> Corpus:
    corpus = stored_corpus(name)
    if corpus is None:
        return corpora.import_corpus(name, source, owner=None)
    if _digest(read_corpus(source)) != _digest(corpora.read_whole(corpus)):
        raise Refusal(f"The site's corpus {name!r} has other dialogues than {source}. Start a new run with --name.")
    return corpus


def _digest(corpus: Dialogues) -> list[int]:
    """Two copies of the whole Ubuntu corpus would not fit in 2 GB."""
    return [hash(tuple(corpus.splits[split])) for split in SPLITS]


def trained_systems(
    name: str, corpus: Corpus, preset: str, seed: int, overrides: Mapping[str, Any], say: Say, quiet: bool = False
) -> list[System]:
    from csrr_model.training import train  # torch takes seconds to import

    dialogues, trained = corpora.read_whole(corpus), []
    for number, model in enumerate(MODELS, 1):
        say(f"Training {model.upper()} ({number} of {len(MODELS)})")
        folder = settings.HOME / "checkpoints" / f"{name}-{model}"
        if not folder.exists() and _has_answered(folder):
            raise Refusal(f"A job holds responses of the model that was in {folder}. Start a new run with --name.")
        train(model, dialogues, folder, preset, seed, overrides, quiet=quiet)
        trained.append(systems.register_checkpoint("", folder, owner=None))
    return trained


def _has_answered(folder: Path) -> bool:
    """A new model in its place would be given the old one's responses."""
    used = System.objects.filter(kind=System.Kind.CHECKPOINT, jobs__isnull=False)
    return any(system.folder == folder.resolve() for system in used)


def queued_job(name: str, corpus: Corpus, trained: list[System], seed: int) -> Job:
    """The systems' greedy answers to the whole test split."""
    job = Job.objects.filter(name=name, owner=None, corpus=corpus, systems=trained[0], whole=True).first()
    if job is None:
        return jobs.queue_job(name, corpus, trained, contexts=None, seed=seed, decoding=Decoding(), owner=None)
    if job.state in (Job.State.FAILED, Job.State.CANCELLED):
        jobs.retry(job)
    return job


def launched_study(name: str, job: Job, **design: Any) -> Study:
    """Seven annotators each rate every response to the sampled contexts."""
    job.refresh_from_db()
    sample_size = min(RATED_CONTEXTS, job.contexts.count())
    study = Study.objects.filter(name=name, owner=None, job=job).first() or drafts.draft_study(
        name, job, None, sample_size=sample_size, ratings_per_response=ANNOTATORS, seed=job.seed, **design
    )
    if study.state == Study.State.DRAFT:
        launch(study, by=None)
    if not study.annotators.exists():
        recruiting.invite(study, ANNOTATORS)
    return study
