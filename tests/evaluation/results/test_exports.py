import gzip
import io
import json
import subprocess
import sys
import zipfile
from contextlib import suppress
from datetime import timedelta

import pytest
import time_machine
from django.core.management import CommandError, call_command
from django.utils import timezone
from rest_framework.authtoken.models import Token

from csrr_model.errors import Refusal
from evaluation.results.exports import FIGURES, FORMATS, export
from evaluation.studies.recruiting import invite
from generation.models import Event
from tests.evaluation.builders import drafted_study, launched_study
from tests.evaluation.results.studies import exported, rate_all, records, simulated_study, untidy_study
from tests.sites import ROOT

pytestmark = pytest.mark.django_db
EVERY_EXPORT = [(what, format) for what, formats in FORMATS.items() for format in formats]


def readable(content, format):
    if format in ("xlsx", "zip"):
        zipped = zipfile.ZipFile(io.BytesIO(content))
        return b"".join(map(zipped.read, zipped.namelist())).decode(errors="replace")
    return content.decode(errors="replace")


@pytest.mark.slow
def test_browser_api_and_command_line_give_the_same_bytes_and_each_is_logged(client, researcher, tmp_path):
    study, token = untidy_study(researcher), {"Authorization": f"Token {Token.objects.create(user=researcher).key}"}
    client.force_login(researcher)
    for what, format in EVERY_EXPORT:
        Event.objects.all().delete()
        browser = client.get(f"/studies/{study.pk}/export/{what}.{format}")
        api = client.get(
            f"/api/studies/{study.pk}/export/{what}/?format={format}", headers=token | {"Accept": "text/csv"}
        )
        with time_machine.travel(timezone.now() + timedelta(days=1)):
            call_command("export", "untidy", what, "-o", tmp_path / f"file.{format}")

        assert browser.getvalue() == api.getvalue() == (tmp_path / f"file.{format}").read_bytes(), (what, format)
        assert browser["Content-Disposition"] == f'attachment; filename="untidy-{what}.{format}"'
        assert list(Event.objects.order_by("pk").values_list("who", "action", "subject", "detail")) == [
            (who, "export", "untidy", f"{what}.{format}") for who in ("researcher", "researcher", "command line")
        ]


def test_a_download_is_compressed_once_for_a_client_that_accepts_it(client, researcher):
    study = simulated_study(owner=researcher)
    client.force_login(researcher)
    reply = client.get(f"/studies/{study.pk}/export/ratings.csv", headers={"Accept-Encoding": "br, gzip"})
    assert reply["Content-Encoding"] == "gzip"
    assert gzip.decompress(reply.getvalue()) == exported(study, "ratings", "csv")


@pytest.mark.slow
def test_every_export_of_simulated_ratings_says_so_and_no_other_does():
    simulated, real = simulated_study(), untidy_study()
    for what, format in EVERY_EXPORT:
        file = export(simulated, what, format, None)
        assert "-simulated-" in file.file_name
        if what == "ratings":
            assert "simulated" in readable(b"".join(file.pieces), format)
        elif format != "pdf":  # drawn from the same shapes as the SVG
            assert "Simulated ratings" in readable(b"".join(file.pieces), format), (what, format)
            assert "Simulated" not in readable(exported(real, what, format), format)
    assert {row["simulated"] for row in records(simulated)} == {True}
    assert {row["simulated"] for row in records(real)} == {False}


def test_a_figure_of_a_half_finished_study_says_so():
    assert b"Partial results" in exported(simulated_study(share=0.5), "means", "svg")


@pytest.mark.parametrize("make", [drafted_study, launched_study])
def test_without_ratings_only_figures_are_refused(make):
    study, made = make(), set()
    for what, format in EVERY_EXPORT:
        with suppress(Refusal):
            exported(study, what, format)
            made.add(what)
    assert made == FORMATS.keys() - set(FIGURES)


def test_responses_come_back_as_they_were_typed():
    texts = {"=plain": "=1+1", "gpt_2 & 50%": "<i>no</i> {{ 1 }}\n  שלום 🙂"}
    study = launched_study(1, tuple(texts), lambda key, system: texts[system], surface="keep")
    rate_all(invite(study, 1)[0])
    assert {row["system"]: row["response"] for row in records(study)} == texts
    assert {row["system"]: row["shown"] for row in records(study)} == texts
    assert ",'=1+1,'=1+1," in exported(study, "ratings", "csv").decode()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nothing", "table"], "There is no study 'nothing'"),
        (["pilot", "ratings", "--format", "tex"], "does not come as 'tex'. Choose from: csv, xlsx, jsonl"),
        (["pilot", "table", "-o", "no/such/table.csv"], "There is no folder no/such"),
        (["pilot", "metrics", "--metric", "rouge"], "There is no metric 'rouge'"),
    ],
)
def test_the_command_refuses_by_naming_the_cause(arguments, message):
    launched_study()
    with pytest.raises(CommandError, match=message):
        call_command("export", *arguments)
    assert not Event.objects.filter(action="export").exists()


def test_the_command_scores_a_job_that_no_worker_has(capsysbinary):
    launched_study()
    call_command("export", "pilot", "table", "--format", "jsonl")
    assert json.loads(capsysbinary.readouterr().out.splitlines()[0])["Dist-1"] > 0


def test_the_ratings_export_and_the_site_start_without_the_numeric_libraries():
    code = (
        "import sys, django, annotation_site; django.setup();"
        "import evaluation.management.commands.export, evaluation.results.api, evaluation.results.urls;"
        "print(*{'numpy', 'scipy', 'matplotlib', 'xlsxwriter'} & sys.modules.keys())"
    )
    run = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True)
    assert run.stdout == "\n"
