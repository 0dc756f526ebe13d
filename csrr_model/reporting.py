"""Checkups and progress as text."""

import time
from collections.abc import Iterable, Sequence
from typing import Self, TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn, track

from csrr_model.manifest import Checkup, Manifest

LINE_SECONDS = 60

Item = TypeVar("Item")


def tracked(items: Sequence[Item], description: str, shown: bool) -> Iterable[Item]:
    """With a bar on standard error, if that is a terminal."""
    if shown and (console := Console(stderr=True)).is_terminal:
        return track(items, description, console=console, transient=True)
    return items


def describe(checkup: Checkup) -> list[str]:
    bound = f" (a bound, {checkup.importance_samples} samples)" if checkup.importance_samples else ""
    rise = checkup.wrong_context_perplexity / checkup.perplexity - 1
    return [
        f"perplexity {checkup.perplexity:.2f}{bound}; with a wrong context {checkup.wrong_context_perplexity:.2f} "
        f"({rise:+.1%}); {checkup.distinct_replies} distinct replies to {checkup.replies} contexts",
        *(
            f"{level} latent: KL {kl:.2f} nats, {checkup.active_units[level]} active units, "
            f"gives the decoder {checkup.information[level]:.2f} nats"
            for level, kl in checkup.kl.items()
        ),
        *(f"{sample['context']}  ->  {sample['response']}" for sample in checkup.samples),
        *(f"Warning: {warning}" for warning in checkup.warnings),
    ]


class TrainingLog:
    """On standard error: a bar in a terminal, a line a minute in a file, and every checkup in both."""

    def __init__(self, manifest: Manifest, quiet: bool) -> None:
        self.manifest = manifest
        self.console = Console(stderr=True, quiet=quiet, markup=False, highlight=False, emoji=False, soft_wrap=True)
        columns = (TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
        self.bar = Progress(*columns, console=self.console, transient=True, disable=not self.console.is_terminal)
        self.task = self.bar.add_task(manifest.label, total=manifest.steps, completed=manifest.step)
        self.printed_at = time.monotonic()

    def __enter__(self) -> Self:
        manifest = self.manifest
        resuming = f", resuming after step {manifest.step:,}" if manifest.step else ""
        self._say(
            f"{manifest.parameters:,} parameters, {manifest.vocabulary_size:,} words, {manifest.train_dialogues:,} "
            f"dialogues, {manifest.steps:,} steps on {manifest.hardware}{resuming}"
        )
        self.bar.start()
        return self

    def __exit__(self, *error: object) -> None:
        if not self.bar.disable:
            self.bar.stop()
        if self.manifest.finished:
            self._say(f"finished in {self.manifest.seconds:.0f} s; kept the weights of step {self.manifest.best_step}")

    def advance(self, step: int, loss: float) -> None:
        self.bar.update(self.task, completed=step, description=f"{self.manifest.label}, loss {loss:.3f}")
        if self.bar.disable and time.monotonic() - self.printed_at > LINE_SECONDS:
            self._say(f"step {step:,} of {self.manifest.steps:,}, loss {loss:.3f}")

    def checkup(self, checkup: Checkup) -> None:
        losses = f"loss {checkup.train_loss:.3f}, on validation {checkup.bound:.3f}"
        self._say("\n  ".join([f"step {checkup.step:,}, epoch {checkup.epoch:.1f}, {losses}", *describe(checkup)]))

    def _say(self, text: str) -> None:
        self.console.print(f"{self.manifest.label}: {text}")
        self.printed_at = time.monotonic()
