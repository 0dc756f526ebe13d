from argparse import ArgumentParser
from dataclasses import asdict
from pathlib import Path
from typing import Any

from evaluation.models import Study
from evaluation.studies import terminal
from evaluation.studies.from_file import Created, create_study
from evaluation.studies.leaks import Leak
from evaluation.studies.recruiting import link
from evaluation.studies.review import CONTEXTS_SEARCHED, leaks_in, warnings_about
from generation.command import RejoinderCommand
from generation.responses_file import read_responses

DESIGN_OPTIONS = (
    *("ratings_per_response", "layout", "surface", "sample_size", "seed", "drop_incomplete"),
    *("quota", "instructed_checks", "degraded_controls", "systems", "add_reference"),
)


class Command(RejoinderCommand):
    help = "Make a launched study from one responses file, and print the annotators' links."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("name")
        add("--responses", type=Path, required=True, metavar="FILE", help="context_id, context, system, response")
        add("--annotators", type=int, default=7, metavar="N", help="how many links to make (default: 7)")
        add("--ratings-per-response", type=int, metavar="K", help="default: every annotator rates everything")
        add("--layout", choices=Study.Layout.values, help="a dialogue's responses on one screen (default), or one each")
        add(
            "--surface",
            choices=Study.Surface.values,
            help="level case and spacing: if systems differ (default), always, never",
        )
        add("--sample", dest="sample_size", type=int, metavar="N", help="rate N sampled contexts (default: all)")
        add("--system", action="append", dest="systems", metavar="NAME", help="once for each to rate (default: all)")
        add("--reference", dest="add_reference", action="store_true", default=None, help="rate the references too")
        add("--seed", type=int, help="of the sample and the order (default: 0)")
        add("--drop-incomplete", action="store_true", default=None, help="leave out contexts that lack a response")
        add("--quota", type=int, metavar="N", help="the most contexts that one person rates")
        add("--instructed-checks", type=int, metavar="N", help="attention checks that each person meets")
        add("--degraded-controls", type=int, metavar="N", help="plainly bad responses that each person meets")
        add("--design", type=Path, metavar="TOML", help="criteria, guidelines and the rest, from a study file")
        add("--encoding", default="utf-8", help="of the responses file (default: utf-8)")
        add("--json", action="store_true")

    def handle(self, *, name: str, annotators: int, **options: Any) -> None:
        design = {"ratings_per_response": annotators, **_read_design(options["design"])}
        design |= {option: options[option] for option in DESIGN_OPTIONS if options[option] is not None}
        with terminal.showing_progress("Reading the responses"):
            responses = read_responses(options["responses"], encoding=options["encoding"])
        with terminal.showing_progress(f"Storing {len(responses.responses):,} responses"):
            created = create_study(name, responses, annotators, **design)
        leaks = leaks_in(created.study, created.frozen)
        if options["json"]:
            self.write_json(_document(created, leaks))
        else:
            self.stdout.write(_report(created, leaks))


def _read_design(path: Path | None) -> dict[str, Any]:
    if path is None:
        return {}
    from evaluation.studies.description import read_toml_file  # brings DRF

    design = read_toml_file(path)
    return {key: value for key, value in design.items() if key not in ("name", "job", "job_id", "systems")}


def _document(created: Created, leaks: list[Leak]) -> dict[str, Any]:
    study, frozen = created.study, created.frozen
    return {
        "id": study.pk,
        "name": study.name,
        "links": [link(annotator) for annotator in created.annotators],
        "contexts": frozen.contexts,
        "dropped_contexts": frozen.dropped,
        "systems": [system.name for system in frozen.systems],
        "responses": frozen.contexts * len(frozen.systems),
        "ratings_per_response": study.ratings_per_response,
        "layout": study.layout,
        "levelled": study.levelled,
        "leaks": [asdict(leak) for leak in leaks],
        "warnings": warnings_about(study, frozen),
    }


def _report(created: Created, leaks: list[Leak]) -> str:
    study, frozen = created.study, created.frozen
    lines = [
        f"Launched {study.name!r}. Contexts: {frozen.contexts:,}; systems: {len(frozen.systems)}; "
        f"ratings per response: {study.ratings_per_response}."
    ]
    lines += warnings_about(study, frozen)
    if frozen.levelled:
        lines.append("Responses are shown in lower case with ordinary spacing (--surface keep shows them untouched).")
    searched = f" (in {CONTEXTS_SEARCHED:,} of the contexts)" if frozen.contexts > CONTEXTS_SEARCHED else ""
    lines += terminal.leaks(f"What could still give a system away{searched}:", leaks)
    lines += ["", *terminal.links(created.annotators), ""]
    lines.append("Give each annotator one link. They work while `rejoinder serve` runs.")
    return "\n".join(lines)
