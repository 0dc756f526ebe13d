import json
import shutil
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from csrr_model.cli import app
from csrr_model.config import Decoding
from csrr_model.corpora import Corpus, fingerprint, write_corpus
from csrr_model.errors import Refusal
from csrr_model.manifest import read_manifest, seen_in_training
from csrr_model.responder import Responder
from tests.csrr_model.tiny import QUICK, shop_corpus
from tests.sites import ROOT

CORPUS = shop_corpus()


def run(*arguments, typed=None):
    result = CliRunner().invoke(app, list(map(str, arguments)), input=typed, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    write_corpus(CORPUS, path := tmp_path_factory.mktemp("corpus") / "shop.jsonl")
    return path


@pytest.fixture(scope="module")
def trained(tmp_path_factory, corpus):
    out = tmp_path_factory.mktemp("trained") / "new" / "vhcr"
    run("train", "--model=vhcr", "--corpus", corpus, "--out", out, *(f"--set={k}={v}" for k, v in QUICK.items()))
    return out


def test_the_manifest_records_the_run_and_its_aids(trained):
    manifest = read_manifest(trained)
    assert (manifest.label, manifest.format, manifest.finished, manifest.step) == ("VHCR+u.d", 1, True, 8)
    assert manifest.settings.hidden == 24 and manifest.settings.layer_norm
    assert set(manifest.best.kl) == {"discourse", "utterance"}


def test_a_checkpoint_knows_the_dialogues_that_it_trained_on(trained):
    seen, unseen = ({fingerprint(dialogue.turns) for dialogue in CORPUS.splits[split]} for split in ("train", "test"))
    assert seen_in_training(trained, seen | unseen) == seen


def test_evaluate_on_the_validation_split_repeats_the_last_checkup(trained, corpus):
    figures = json.loads(run("evaluate", trained, "--corpus", corpus, "--split=valid", "--samples=4", "--json"))
    best = read_manifest(trained).best
    assert figures["perplexity"] == pytest.approx(best.perplexity)
    assert figures["wrong_context_perplexity"] == pytest.approx(best.wrong_context_perplexity)
    assert "40 test dialogues\n  perplexity" in run("evaluate", trained, "--corpus", corpus, "--samples=1")


def test_evaluate_refuses_dialogues_that_the_checkpoint_trained_on(trained, tmp_path):
    splits = {"train": CORPUS.splits["test"], "valid": CORPUS.splits["valid"], "test": CORPUS.splits["train"][:9]}
    write_corpus(Corpus("made-up", splits), tmp_path / "swapped.jsonl")
    with pytest.raises(Refusal, match="was trained on 9 of these 9"):
        run("evaluate", trained, "--corpus", tmp_path / "swapped.jsonl")


def test_generate_prints_a_responses_file_whatever_the_batch_size(trained, tmp_path):
    rows = [{"context_id": "007", "context": ["I want tea.", "oh"], "reference": "Here."}] * 2
    rows += [{"context_id": 8, "context": "Words that it never saw: 🙂\n" * 40}]
    (path := tmp_path / "contexts.jsonl").write_text("\n".join(map(json.dumps, rows)))
    output = run("generate", trained, "--contexts", path, "--beam=3", "--precision=fp32")
    first, second = map(json.loads, output.splitlines())
    assert first == rows[0] | {"system": "VHCR+u.d", "response": first["response"]} and first["response"]
    assert (second["context_id"], len(second["context"])) == ("8", 40)
    assert run("generate", trained, "--contexts", path, "--beam=3", "--precision=fp32", "--batch-size=1") == output


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"context_id": "a", "context": []}', "line 1: context 'a' is empty"),
        ('{"context_id": "", "context": ["x"]}', "line 1: context_id is empty"),
        ('{"context_id": "a", "context": ["x"]}\n{"context_id": "a", "context": ["y"]}', "line 2: context 'a' differs"),
        ("context_id,context\n", "holds no contexts"),
    ],
)
def test_generate_names_what_is_wrong_with_its_contexts(trained, tmp_path, content, message):
    (path := tmp_path / "contexts").write_text(content)
    with pytest.raises(Refusal, match=message):
        run("generate", trained, "--contexts", path)


def test_chat_remembers_the_conversation_until_an_empty_line(trained):
    def reply(*turns):
        return Responder.load(trained).respond([turns], Decoding(temperature=1), seed=0)[0]

    first = reply("I want tea.")
    expected = [first, reply("I want tea.", first, "oh"), reply("oh")]
    assert len(set(expected)) == 3
    output = run("chat", trained, "--temperature=1", typed="I want tea.\noh\n\noh\n")
    assert output.splitlines() == [f"VHCR+u.d> {text}" for text in expected]


def test_no_contexts_get_no_replies_and_an_empty_one_gets_a_reply(trained):
    responder = Responder.load(trained)
    assert responder.respond([], Decoding(), seed=0) == []
    assert all(responder.respond([[], [""]], Decoding(), seed=-1))


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("weights.safetensors", lambda content: content[:-9], "weights.safetensors is missing, damaged"),
        ("vocabulary.json", lambda content: b'["a"]', "vocabulary.json is missing, damaged"),
        ("manifest.json", lambda content: b"[]", "not a checkpoint's manifest"),
        ("manifest.json", lambda content: content.replace(b'"format": 1', b'"format": 2'), "format 2"),
        ("manifest.json", lambda content: content.replace(b'"hidden": 24', b'"hidden": 25'), "from another checkpoint"),
        ("manifest.json", lambda content: content.replace(b'"step": 8', b'"step": "8"'), "not a checkpoint's manifest"),
        ("manifest.json", lambda content: content.replace(b'"best_step": 8', b'"best_step": null'), "no weights yet"),
    ],
)
def test_a_damaged_checkpoint_is_refused_by_name(trained, tmp_path, name, damage, message):
    shutil.copytree(trained, tmp_path, dirs_exist_ok=True)
    (tmp_path / name).write_bytes(damage((tmp_path / name).read_bytes()))
    with pytest.raises(Refusal, match=message):
        Responder.load(tmp_path)


def test_a_refusal_is_one_line_and_comes_before_torch_or_django_is_imported(tmp_path):
    script = "import sys; sys.modules.update(torch=None, django=None); from csrr_model.cli import main; main()"
    result = subprocess.run([sys.executable, "-c", script, "chat", tmp_path], cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr == f"{tmp_path} is not a checkpoint folder: manifest.json: No such file or directory.\n"
