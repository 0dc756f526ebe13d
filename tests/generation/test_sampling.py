import shutil

import pytest

from csrr_model.errors import Refusal
from generation import jobs
from generation.corpora import import_corpus
from generation.models import Context, Job
from generation.sampling import sample_contexts
from generation.systems import floor, register_checkpoint
from tests.files import json_lines, write
from tests.generation.builders import dialogue_corpus, stored_corpus
from tests.generation.running import queued

pytestmark = pytest.mark.django_db


def keys(corpus, *arguments):
    return [Context.objects.get(pk=pk).key for pk in sample_contexts(corpus, *arguments)]


def test_a_sample_follows_from_the_seed_and_begins_with_every_shorter_one():
    first, again = stored_corpus(test=30), stored_corpus(test=30)
    sample = keys(first, "test", 8, 1)
    assert sample == keys(again, "test", 8, 1) == keys(first, "test", 20, 1)[:8]
    assert set(sample) != set(keys(first, "test", 8, 2))


def test_the_whole_split_keeps_the_files_order_so_that_lines_made_for_it_fit():
    corpus = stored_corpus(valid=12)
    assert keys(corpus, "valid", None, 1) == keys(corpus, "valid", 12, 2) == [f"valid{n}" for n in range(12)]


def test_a_checkpoint_is_refused_its_own_training_dialogues(checkpoint, tmp_path):
    shouted = [turn.upper() for turn in dialogue_corpus().splits["train"][4].turns]
    records = [{"id": "old", "turns": shouted}, {"id": "new", "turns": ["Tea?", "Please."]}]
    corpus = import_corpus("leaky", write(tmp_path / "test.jsonl", json_lines(records)), None)
    refused = pytest.raises(Refusal, match=r"'CSRR' was trained on 1 of these 2 dialogues \('old' is one\)")
    with refused:
        queued(checkpoint, corpus=corpus)
    assert not Job.objects.exists()
    with refused:
        jobs.extend(queued(floor("stock"), corpus=corpus), systems=[checkpoint])
    seed = next(seed for seed in range(50) if keys(corpus, "test", 1, seed) == ["new"])
    clean = queued(checkpoint, corpus=corpus, contexts=1, seed=seed)
    with refused:
        jobs.extend(clean, contexts=2)


def test_a_checkpoint_without_its_record_of_training_is_refused(checkpoint_folder, tmp_path):
    system = register_checkpoint("", shutil.copytree(checkpoint_folder, tmp_path / "copy"), None)
    (system.folder / "trained_on.safetensors").unlink()
    with pytest.raises(Refusal, match="what the checkpoint trained on is unknown") as refusal:
        queued(system)
    assert str(tmp_path) not in str(refusal.value)
