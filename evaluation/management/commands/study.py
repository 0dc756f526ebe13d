from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from evaluation.results.output import check_destination, write_out
from evaluation.studies import downloads, subcommands
from evaluation.studies.actions import ACTIONS
from evaluation.studies.lookup import find_study
from evaluation.studies.terminal import showing_progress
from generation.command import RejoinderCommand

ON_A_STUDY = {
    "show": "its progress, and each annotator's pace, checks, agreement and flags",
    "edit": "change the settings that a study file gives",
    "check": "a draft's blinding check, the gap that it can detect, and the hours that it needs",
    "launch": "freeze a draft, open it, and print links",
    "links": "print the personal links",
    "invite": "make more personal links",
    "open-link": "turn the one link for a panel on or off",
    "pause": "give out no work for now",
    "resume": "give out work again",
    "close": "end it",
    "extend": "raise the ratings per response",
    "clone": "make a draft of the same design",
    "share": "set which researchers may use it",
    "file": "write its design as a study file (TOML)",
    "payment": "write who did how much (CSV)",
    "erase-all": "erase every name and participant id, and keep the ratings",
    "delete": "delete it and its ratings for good",
}
FILES = ("file", "payment")


class Command(RejoinderCommand):
    help = "Draft, check, launch and run studies. A study is given by its name or id."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
        actions.add_parser("list", help="every study, and how far it is")
        actions.add_parser("draft", help="make a draft of a job, from a study file or with the defaults")
        for action, purpose in (ON_A_STUDY | ACTIONS).items():
            actions.add_parser(action, help=purpose).add_argument("study")
        for action in ACTIONS:
            actions.choices[action].add_argument("annotator", help="a pseudonym, such as A003")
        for action, subparser in actions.choices.items():
            if action in FILES:
                subparser.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: standard output")
            else:
                subparser.add_argument("--json", action="store_true")
        _add_options(actions.choices)

    def handle(self, *, action: str, **options: Any) -> None:
        if action in FILES:
            check_destination(options["output"], "text")
            study = find_study(options["study"])
            with showing_progress("Working"):
                download = downloads.study_file(study) if action == "file" else downloads.payment(study, None)
            return write_out(download.pieces, options["output"])
        with showing_progress("Working"):
            document, lines = subcommands.run(action, options)
        if options["json"]:
            self.write_json(document)
        else:
            self.stdout.write("\n".join(lines))


def _add_options(parsers: dict[str, ArgumentParser]) -> None:
    add = {action: parser.add_argument for action, parser in parsers.items()}
    add["draft"]("file", type=Path, nargs="?", help="a study file (TOML)")
    add["draft"]("--job", help="default: the one that the file names")
    add["draft"]("--name", help="default: the file's, or else the job's")
    add["edit"]("file", type=Path, help="a study file (TOML), which may hold only what changes")
    add["check"]("--annotators", type=int, metavar="N", help="default: the fewest who can finish it")
    add["check"]("--pilot", metavar="STUDY", help="estimate noise and pace from this study, not from defaults")
    add["launch"]("--annotators", type=int, metavar="N", help="links to make (default: the fewest who can finish it)")
    add["invite"]("count", type=int, nargs="?", default=1, help="links in all, named or not (default: 1)")
    add["invite"]("--name", action="append", default=[], dest="names", help="once for each person")
    add["open-link"]("switch", choices=["on", "off"])
    add["extend"]("ratings_per_response", type=int)
    add["clone"]("--name", default="")
    add["share"]("usernames", nargs="*", help="with none, it is shared with nobody")
    add["delete"]("--confirm", default="", metavar="NAME", help="its name; needed if it holds ratings")
    add["exclude"]("--reason", required=True, help="it is logged and exported")
