import pytest
from django.db import OperationalError

from csrr_model.corpora import read_corpus
from csrr_model.errors import BadFile
from generation import corpora
from generation.models import Context, Corpus
from tests.files import json_lines, write
from tests.generation.builders import corpus_file, stored_corpus

pytestmark = pytest.mark.django_db


def test_the_site_keeps_the_splits_that_training_reads(tmp_path):
    path = write(tmp_path / "own.jsonl", json_lines([f"Is {n} =1+1?", "Нет\n\u2028'", f"{n}."] for n in range(50)))
    corpus, read = corpora.import_corpus("own", path, None), read_corpus(path)
    assert corpus.dialogues == {"train": 40, "valid": 5, "test": 5} and corpora.read_whole(corpus) == read
    stored = corpus.contexts.order_by("pk").values_list("split", "key", "turns", "reference")
    assert list(stored) == [(s, d.key, [*d.context], d.reference) for s in ("test", "valid") for d in read.splits[s]]


def test_an_import_that_breaks_off_leaves_nothing(home, tmp_path, monkeypatch, admin_user):
    real = corpora.store_contexts

    def store_half(corpus, contexts):
        real(corpus, contexts[:5])
        assert not Corpus.visible_to(admin_user).exists()
        raise OperationalError("database or disk is full")

    monkeypatch.setattr(corpora, "store_contexts", store_half)
    with pytest.raises(OperationalError):
        corpora.import_corpus("half", corpus_file(tmp_path), None)
    assert not Corpus.objects.exists() and not Context.objects.exists() and not any((home / "corpora").iterdir())


def test_an_overlong_id_is_refused(tmp_path):
    path = write(tmp_path / "test.jsonl", json_lines([{"id": "x" * 201, "turns": ["Tea?", "Yes."]}]))
    with pytest.raises(BadFile, match="200 characters"):
        corpora.import_corpus("own", path, None)


def test_a_researchers_corpus_is_private_and_a_commands_is_shared(researcher, outsider):
    stored_corpus(researcher, "mine")
    stored_corpus(None, "ours")
    assert [corpus.name for corpus in Corpus.visible_to(outsider)] == ["ours"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["dailydialog.zip", "ubuntu/serban", "ubuntu/v2", "ubuntu/kaggle", "ubuntu/raw"])
def test_a_public_corpus_is_stored_whole(real_data, name, home):
    corpus, read = corpora.import_corpus(name, real_data / name, None), read_corpus(real_data / name)
    assert corpus.contexts.count() == len(read.splits["test"]) + len(read.splits["valid"]) > 0
    assert corpora.read_whole(corpus) == read
