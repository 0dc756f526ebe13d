"""Small corpora, systems and jobs for tests."""

import tempfile
from pathlib import Path

from csrr_model import corpora as files
from generation.corpora import import_corpus
from generation.imports import import_responses
from generation.responses_file import ResponseSet

THINGS = ["kettle", "bicycle", "lamp", "ladder", "violin", "umbrella", "radio", "tent", "camera", "clock"]


def response_set(contexts=3, systems=("alpha", "beta"), reply=None):
    """Contexts c0, c1, ... Every response differs and none names its system, unless `reply(key, system)` says so."""
    keys = [f"c{number}" for number in range(contexts)]
    reply = reply or (lambda key, system: f"Answer {systems.index(system) + 1} about box {key[1:]}.")
    return ResponseSet(
        contexts={key: ([f"Where is box {key[1:]}?", "Which one do you mean?"], "The red one.") for key in keys},
        systems=list(systems),
        responses={(key, system): reply(key, system) for key in keys for system in systems},
    )


def imported_job(contexts=3, systems=("alpha", "beta"), reply=None, owner=None, name="outputs"):
    return import_responses(name, response_set(contexts, systems, reply), owner)


def dialogue_corpus(train=30, valid=5, test=10):
    """Keys are "train0", "test3" and so on."""

    def dialogue(split, number):
        thing = THINGS[number % len(THINGS)]
        turns = (f"Hello, {split} {number} here.", f"Have you seen my {thing}?", f"Your {thing} is in room {number}.")
        return files.Dialogue(f"{split}{number}", turns)

    sizes = {"train": train, "valid": valid, "test": test}
    return files.Corpus("jsonl", {split: [dialogue(split, n) for n in range(size)] for split, size in sizes.items()})


def corpus_file(folder, **sizes):
    path = Path(folder) / "dialogues.jsonl"
    files.write_corpus(dialogue_corpus(**sizes), path)
    return path


def stored_corpus(owner=None, name="lost things", **sizes):
    with tempfile.TemporaryDirectory() as folder:
        return import_corpus(name, corpus_file(folder, **sizes), owner)
