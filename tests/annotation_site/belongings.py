"""One of everything that a researcher can own, with a canary in every name and text."""

from dataclasses import dataclass

from django.core.files.uploadedfile import SimpleUploadedFile

from evaluation.models import Study
from evaluation.results.simulate import simulate_ratings
from evaluation.studies import drafts, recruiting
from evaluation.studies.launch import launch
from generation import jobs, systems, trials, uploads
from generation.models import Corpus, Job, System, Trial, Upload
from tests.generation.builders import imported_job, stored_corpus

CANARY = "canary"
RESPONSES = f"context_id,context,system,response\n1,Hello {CANARY},{CANARY} three,Hi\n".encode()


@dataclass
class Belongings:
    corpus: Corpus
    system: System
    job: Job
    running_job: Job
    trial: Trial
    upload: Upload
    study: Study
    draft: Study


def belongings_of(owner):
    corpus = stored_corpus(owner, name=f"{CANARY} corpus")
    names = (f"{CANARY} one", f"{CANARY} two")
    job = imported_job(4, names, lambda key, name: f"{CANARY} {key} {names.index(name)}", owner, f"{CANARY} job")
    systems.add_floors()
    served = systems.register_endpoint("served", url="http://127.0.0.1:9/v1", model="never called", owner=None)
    study = drafts.draft_study(f"{CANARY} study", job, owner, ratings_per_response=2, simulated=True)
    launch(study, owner)
    recruiting.invite(study, names=[f"{CANARY} Ada", f"{CANARY} Grace"])
    simulate_ratings(study)
    return Belongings(
        corpus=corpus,
        system=job.systems.first(),
        job=job,
        running_job=jobs.queue_job(f"{CANARY} queued", corpus, [served], owner=owner),
        trial=trials.start_trial(served, [CANARY], owner),
        upload=uploads.receive(SimpleUploadedFile(f"{CANARY}.csv", RESPONSES), "responses", owner),
        study=study,
        draft=drafts.draft_study(f"{CANARY} draft", job, owner),
    )
