"""The actions of `rejoinder study`. Each gives a document for `--json`, and lines for people."""

from typing import Any

from csrr_model.errors import Refusal
from evaluation.models import Study
from evaluation.studies import drafts, lifecycle, monitor, recruiting, serializers, terminal
from evaluation.studies.actions import ACTIONS, act
from evaluation.studies.description import draft_from, read_toml_file, settings_for
from evaluation.studies.launch import launch
from evaluation.studies.lookup import find_annotator, find_study
from evaluation.studies.removal import delete_study
from evaluation.studies.review import review
from generation.models import Job
from generation.names import find

Options = dict[str, Any]
Outcome = tuple[Any, list[str]]
STATES = {verb: state for state, verb in lifecycle.VERBS.items()}


def run(action: str, options: Options) -> Outcome:
    if action == "list":
        return _list()
    if action == "draft":
        return _described(_draft(options))
    study = find_study(options["study"])
    if action in ACTIONS:
        return _act(study, action, options)
    if reporting := REPORTING.get(action):
        return reporting(study, options)
    match action:
        case "edit":
            drafts.revise(study, **settings_for(study.job, read_toml_file(options["file"])))
        case "open-link":
            recruiting.set_open_link(study, options["switch"] == "on")
        case "extend":
            lifecycle.raise_ratings(study, options["ratings_per_response"], None)
        case "clone":
            study = drafts.clone(study, study.owner, options["name"])
        case "share":
            lifecycle.share(study, options["usernames"], None)
        case _:
            lifecycle.set_state(study, STATES[action], None)
    return _described(study)


def _described(study: Study) -> Outcome:
    return serializers.StudySerializer(study).data, terminal.headline(study)


def _list() -> Outcome:
    studies = monitor.with_progress(Study.objects.order_by("pk"))
    found = list(studies.values("id", "name", "state", "simulated", "seats", "finished"))
    rows = [
        (
            *(each["id"], each["state"], f"{each['finished']:,} of {each['seats']:,}" if each["seats"] else ""),
            each["name"] + " (simulated)" * each["simulated"],
        )
        for each in found
    ]
    return {"studies": found}, terminal.table([("Id", "State", "Rated", "Name"), *rows]) if rows else ["None yet."]


def _draft(options: Options) -> Study:
    if not (options["file"] or options["job"]):
        raise Refusal("Give a study file, or a job with --job.")
    design = read_toml_file(options["file"]) if options["file"] else {}
    if options["name"]:
        design["name"] = options["name"]
    jobs = Job.objects.filter(whole=True)
    return draft_from(design, None, jobs, find(jobs, options["job"]) if options["job"] else None)


def _act(study: Study, action: str, options: Options) -> Outcome:
    person = find_annotator(study, options["annotator"])
    detail = act(person, action, None, options.get("reason", ""))
    document = serializers.ActedSerializer({"detail": detail, "annotator": person}).data
    return document, [detail, *terminal.links([person] if action == "relink" else [])]


def _show(study: Study, options: Options) -> Outcome:
    progress, people = monitor.progress(study), monitor.standings(study, with_agreement=True)
    document, lines = _described(study)
    document |= {
        "progress": serializers.StudyProgressSerializer(progress).data,
        "annotators": serializers.StandingSerializer(people, many=True).data,
    }
    if study.state != Study.State.DRAFT:
        lines += terminal.monitor(progress, people) + terminal.shortage(study)
    return document, lines


def _check(study: Study, options: Options) -> Outcome:
    found = review(study, options["annotators"], options["pilot"] and find_study(options["pilot"]))
    return serializers.ReviewSerializer(found).data, terminal.review(found)


def _launch(study: Study, options: Options) -> Outcome:
    launch(study, None, options["annotators"])
    return _links(study, options)


def _links(study: Study, options: Options) -> Outcome:
    lines = terminal.headline(study) + terminal.links(recruiting.personal_links(study).filter(revoked=False))
    return serializers.LaunchedSerializer(study).data, lines + terminal.shortage(study)


def _invite(study: Study, options: Options) -> Outcome:
    invited = recruiting.invite(study, options["count"], options["names"])
    return serializers.InvitedSerializer({"annotators": invited}).data, terminal.links(invited)


def _erase_all(study: Study, options: Options) -> Outcome:
    erased = recruiting.erase_identities(study, None)
    return {"erased": erased}, [f"Identities erased: {erased:,}. Their ratings stay."]


def _delete(study: Study, options: Options) -> Outcome:
    delete_study(study, None, options["confirm"])
    return {"deleted": study.name}, [f"Deleted the study {study.name!r}."]


REPORTING = {
    "show": _show,
    "check": _check,
    "launch": _launch,
    "links": _links,
    "invite": _invite,
    "erase-all": _erase_all,
    "delete": _delete,
}
