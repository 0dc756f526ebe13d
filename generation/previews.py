"""What an upload would become, as JSON."""

from typing import Any

from csrr_model.corpora import Corpus
from generation.corpora import check_keys, held_out
from generation.imports import match_outputs
from generation.models import Job
from generation.responses_file import ResponseSet

EXAMPLES = 3


def of_corpus(corpus: Corpus) -> dict[str, Any]:
    contexts = held_out(corpus)
    check_keys(key for key, *_ in contexts)
    return {
        "format": corpus.format,
        "dialogues": {split: len(dialogues) for split, dialogues in corpus.splits.items()},
        "dropped": corpus.dropped,
        "examples": [{"key": key, "turns": turns, "reference": reply} for key, _, turns, reply in contexts[:EXAMPLES]],
    }


def of_responses(found: ResponseSet, job: Job | None) -> dict[str, Any]:
    matched = match_outputs(job, found) if job else found.contexts
    keys = [key for key in found.contexts if key in matched]
    wanted = list(job.contexts.values_list("key", flat=True)) if job else keys
    missing = [(key, system) for key in wanted for system in found.systems if (key, system) not in found.responses]
    return {
        "contexts": len(keys),
        "systems": found.systems,
        "responses": len(wanted) * len(found.systems) - len(missing),
        "empty": sum(not text.strip() for (key, _), text in found.responses.items() if key in matched),
        "missing": len(missing),
        "first_missing": missing[:EXAMPLES],
        "contexts_outside_job": len(found.contexts) - len(keys),
        # The last one shows whether lines have slipped.
        "examples": [_example(found, key) for key in dict.fromkeys(keys[: EXAMPLES - 1] + keys[-1:])],
    }


def _example(found: ResponseSet, key: str) -> dict[str, Any]:
    turns, reference = found.contexts[key]
    answered = [system for system in found.systems if (key, system) in found.responses]
    responses = [{"system": system, "text": found.responses[key, system]} for system in answered]
    return {"key": key, "turns": turns, "reference": reference, "responses": responses}
