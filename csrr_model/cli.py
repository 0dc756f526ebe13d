"""`python -m csrr_model`. Each command checks its input before it imports torch, which takes seconds."""

import json
import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from csrr_model.config import IMPORTANCE_SAMPLES, MODELS, PRESETS, Decoding, choose_settings, require_model
from csrr_model.contexts_file import read_contexts
from csrr_model.corpora import read_corpus
from csrr_model.errors import Refusal
from csrr_model.manifest import read_manifest

if TYPE_CHECKING:
    from csrr_model.responder import Responder

app = typer.Typer(
    help="Train HRED, VHRED, VHCR and CSRR, evaluate them, and generate with them.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)

Checkpoint = Annotated[Path, Argument(metavar="DIR", help="A folder that train wrote.")]
CorpusPath = Annotated[Path, Option("--corpus", help="A corpus file, folder or zip.")]
Encoding = Annotated[str, Option(help="The input's text encoding.")]
Seed = Annotated[int, Option(min=0, max=2**63 - 1)]
Device = Annotated[Literal["auto", "cpu", "cuda", "mps"], Option(help="auto takes a GPU if there is one.")]
Precision = Annotated[Literal["auto", "fp32", "bf16"], Option(help="auto takes bf16 where the hardware has it.")]
Beam = Annotated[int, Option(help="Above 1, beam search.")]
Temperature = Annotated[float, Option(help="Above 0, sampling.")]
TopP = Annotated[float, Option(help="Sample from the likeliest words that hold this much probability.")]
MaxTokens = Annotated[int, Option(help="The longest reply.")]


@app.command()
def train(
    model: Annotated[str, Option(help=", ".join(MODELS))],
    corpus: CorpusPath,
    out: Annotated[Path, Option(help="The checkpoint folder.")],
    preset: Annotated[str, Option(help=", ".join(PRESETS))] = "small",
    seed: Seed = 0,
    changes: Annotated[list[str] | None, Option("--set", metavar="NAME=VALUE", help="Override a setting.")] = None,
    device: Device = "auto",
    precision: Precision = "auto",
    encoding: Encoding = "utf-8",
) -> None:
    """Train a model. The same command resumes a run that was stopped."""
    overrides = {name.strip(): value for name, _, value in (change.partition("=") for change in changes or [])}
    require_model(model)
    choose_settings(preset, overrides)
    dialogues = read_corpus(corpus, encoding=encoding)
    from csrr_model import training

    manifest = training.train(model, dialogues, out, preset, seed, overrides, device=device, precision=precision)
    if os.environ.get("RANK", "0") == "0":  # once under torchrun
        print(f"{manifest.label} is trained: {out}")


@app.command()
def evaluate(
    folder: Checkpoint,
    corpus: CorpusPath,
    split: Literal["valid", "test"] = "test",
    as_json: Annotated[bool, Option("--json", help="Print one JSON document.")] = False,
    samples: Annotated[int, Option(min=1, help="Importance samples for a latent model.")] = IMPORTANCE_SAMPLES,
    seed: Seed = 0,
    device: Device = "auto",
    precision: Precision = "auto",
    encoding: Encoding = "utf-8",
) -> None:
    """Perplexity with the true and a wrong context, what each latent holds, and sample replies."""
    label = read_manifest(folder).label
    dialogues = read_corpus(corpus, encoding=encoding).splits[split]
    checkup = _load(folder, device, precision).check_up(dialogues, samples, seed)
    from csrr_model.reporting import describe

    if as_json:
        figures = {
            name: value for name, value in asdict(checkup).items() if name not in ("step", "epoch", "train_loss")
        }
        print(json.dumps({"system": label, "split": split, **figures}, indent=1))
    else:
        print(f"{label} on the last turns of {checkup.dialogues:,} {split} dialogues", *describe(checkup), sep="\n  ")


@app.command()
def generate(
    folder: Checkpoint,
    contexts: Annotated[Path, Option(help="JSON Lines or a table: context_id, context, optionally reference.")],
    beam: Beam = 1,
    temperature: Temperature = 0.0,
    top_p: TopP = 1.0,
    max_tokens: MaxTokens = 30,
    batch_size: Annotated[int | None, Option(min=1, help="Contexts at a time. It changes no reply.")] = None,
    seed: Seed = 0,
    system: Annotated[str | None, Option(help="The system's name in the output.")] = None,
    device: Device = "auto",
    precision: Precision = "auto",
    encoding: Encoding = "utf-8",
) -> None:
    """Answer a file of contexts, and print a JSON Lines responses file."""
    decoding, label = Decoding(beam, temperature, top_p, max_tokens), read_manifest(folder).label
    prompts = read_contexts(contexts, encoding)
    replies = _load(folder, device, precision).respond([p.turns for p in prompts.values()], decoding, seed, batch_size)
    for (key, prompt), reply in zip(prompts.items(), replies, strict=True):
        row = {"context_id": key, "context": prompt.turns, "system": system or label, "response": reply}
        print(json.dumps(row | {"reference": prompt.reference} if prompt.reference else row))


@app.command()
def chat(
    folder: Checkpoint,
    beam: Beam = 1,
    temperature: Temperature = 0.0,
    top_p: TopP = 1.0,
    max_tokens: MaxTokens = 30,
    seed: Seed = 0,
    device: Device = "auto",
    precision: Precision = "auto",
) -> None:
    """Talk to a checkpoint, one turn a line."""
    decoding, label = Decoding(beam, temperature, top_p, max_tokens), read_manifest(folder).label
    responder = _load(folder, device, precision, progress=False)
    print(f"Talking to {label}. An empty line starts a new conversation; Ctrl-D ends.", file=sys.stderr)
    turns: list[str] = []
    while True:
        try:
            said = input("you> " if sys.stdin.isatty() else "").strip()
        except EOFError:
            return
        if said:
            turns += [said, *responder.respond([[*turns, said]], decoding, seed)]
            print(f"{label}> {turns[-1]}", flush=True)
        else:
            turns.clear()


def _load(folder: Path, device: str, precision: str, progress: bool = True) -> "Responder":
    from csrr_model.responder import Responder

    return Responder.load(folder, device, precision, progress)


def main() -> None:
    try:
        app(prog_name="python -m csrr_model")
    except Refusal as refusal:
        sys.exit(str(refusal))
