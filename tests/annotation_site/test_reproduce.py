import shutil

import pytest
from django.core.management import CommandError

from annotation_site import experiment, processes
from annotation_site.demo.seeding import DIALOGUES
from csrr_model.errors import Refusal
from tests.commands import run

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("option", "words"),
    [("--name=a/b", "names folders"), (f"--seed={2**31}", "seed must be"), ("--name=2027-run", "absent.zip")],
)
def test_a_name_or_seed_that_would_fail_after_the_training_is_refused_first(monkeypatch, tmp_path, option, words):
    monkeypatch.setattr(processes, "stop_on_terminate", lambda: None)
    with pytest.raises(CommandError, match=words):
        run("reproduce", "cornell", "--source", tmp_path / "absent.zip", option)


def test_a_model_trained_anew_is_not_given_the_responses_of_a_deleted_one(settings, tmp_path, monkeypatch):
    settings.HOME = tmp_path
    monkeypatch.setattr(experiment, "MODELS", ["hred"])
    corpus = experiment.corpus_from("dialogues", DIALOGUES)

    def train(seed):
        return experiment.trained_systems("run", corpus, "demo", seed, {"steps": 1}, say=print, quiet=True)

    experiment.queued_job("run", corpus, train(seed=0), seed=0)
    shutil.rmtree(tmp_path / "checkpoints")
    with pytest.raises(Refusal, match="--name"):
        train(seed=1)
