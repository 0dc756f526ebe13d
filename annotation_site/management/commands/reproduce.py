import re
import time
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from annotation_site import experiment, processes
from csrr_model.config import PRESETS, choose_settings
from csrr_model.corpora import SPLITS
from csrr_model.errors import Refusal
from evaluation.studies.recruiting import link
from generation import downloads, scoring, watching
from generation.command import RejoinderCommand
from generation.jobs import check_seed
from generation.models import Corpus

PAPER_COUNTS = {"cornell": "36,004 / 4,501 / 4,501", "ubuntu": "898,142 / 19,560 / 18,920"}


class Command(RejoinderCommand):
    help = "Run the CSRR paper's experiment up to a launched study. Run it again to go on after a stop."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("corpus", choices=PAPER_COUNTS)
        add("--source", type=Path, metavar="PATH", help="your copy of the corpus (default: download it)")
        add("--preset", choices=PRESETS, default="small", help="`paper` needs a GPU (default: small)")
        add("--vectors", type=Path, metavar="PATH", help="word2vec or GloVe file for the embedding metrics")
        add("--seed", type=int, default=0, help="of training, generation and the rated sample")
        add("--set", action="append", default=[], metavar="NAME=VALUE", help="override a setting of the preset")
        add("--name", help="of this run's corpus, checkpoints, job and study (default: CORPUS-PRESET)")
        add("--json", action="store_true")

    def handle(self, *, corpus: str, preset: str, seed: int, **options: Any) -> None:
        started, name = time.monotonic(), options["name"] or f"{corpus}-{preset}"
        if not re.fullmatch(r"[\w-]{1,200}", name):
            raise Refusal(f"--name also names folders, so it takes up to 200 letters, digits, - and _, not {name!r}.")
        check_seed(seed)
        overrides = dict(setting.partition("=")[::2] for setting in options["set"])
        choose_settings(preset, overrides)  # every mistake that can be found is found before hours of training
        processes.stop_on_terminate()
        try:
            stored = self._corpus(corpus, options["name"] or corpus, options["source"])
            if options["vectors"]:
                self._say(f"Word vectors: {scoring.install_vectors(options['vectors'])[0]}")
            systems = experiment.trained_systems(name, stored, preset, seed, overrides, self._say)
            self._say("Generating and scoring responses to the test split")
            job = experiment.queued_job(name, stored, systems, seed)
            with processes.kept_running(processes.worker_command()):
                watching.wait_for(job)
        except KeyboardInterrupt:
            raise CommandError("Stopped. The same command goes on from here.", returncode=130) from None
        study = experiment.launched_study(name, job)
        links = [link(annotator) for annotator in study.annotators.order_by("number")]
        if options["json"]:
            return self.write_json({"id": study.pk, "name": name, "job": job.pk, "links": links})
        self.stdout.write(f"The study {name!r} is launched, after {(time.monotonic() - started) / 60:.1f} minutes.")
        self.stdout.write("Start `rejoinder serve`, and give each annotator one link:\n\n" + "\n".join(links))
        self.stdout.write(f"\nThe table, at any time: rejoinder export {name} table --format csv")

    def _corpus(self, kind: str, name: str, source: Path | None) -> Corpus:
        corpus = None if source else experiment.stored_corpus(name)
        if corpus is None:
            self._say(f"Reading {source}" if source else f"Downloading {kind}")
            corpus = experiment.corpus_from(
                name, source or downloads.download_corpus(kind, settings.HOME / "downloads")
            )
        counts = " / ".join(f"{corpus.dialogues[split]:,}" for split in SPLITS)
        self._say(f"Dialogues (train / valid / test): {counts}. The paper has {PAPER_COUNTS[kind]}.")
        return corpus

    def _say(self, message: str) -> None:
        self.stderr.write(message, style_func=str)
