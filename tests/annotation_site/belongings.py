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

    @property
    def ids(self):
        """By the section of the site that shows them."""
        return {
            "corpora": [self.corpus.pk],
            "systems": [self.system.pk],
            "jobs": [self.job.pk, self.running_job.pk],
            "trials": [self.trial.pk],
            "uploads": [self.upload.pk],
            "studies": [self.study.pk, self.draft.pk],
            "people": [self.study.owner_id],
        }


def belongings_of(owner, size=1):
    corpus = stored_corpus(owner, name=f"{CANARY} corpus {size}", test=10 * size)
    names = [f"{CANARY} system {number}" for number in range(2 * size)]
    job = imported_job(4 * size, names, lambda key, name: f"{CANARY} {key} {names.index(name)}", owner, f"{CANARY} job")
    systems.add_floors()
    served = systems.register_endpoint(f"served {size}", url="http://127.0.0.1:9/v1", model="never called", owner=None)
    study = drafts.draft_study(f"{CANARY} study {size}", job, owner, ratings_per_response=2, simulated=True)
    launch(study, owner)
    recruiting.invite(study, names=[f"{CANARY} person {number}" for number in range(2 * size)])
    simulate_ratings(study)
    return Belongings(
        corpus=corpus,
        system=job.systems.first(),
        job=job,
        running_job=jobs.queue_job(f"{CANARY} queued", corpus, [served], owner=owner),
        trial=trials.start_trial(served, [CANARY], owner),
        upload=uploads.receive(SimpleUploadedFile(f"{CANARY}.csv", RESPONSES), "responses", owner),
        study=study,
        draft=drafts.draft_study(f"{CANARY} draft {size}", job, owner),
    )
