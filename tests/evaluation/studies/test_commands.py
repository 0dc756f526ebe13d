import pytest
from django.core.management import CommandError

from evaluation.models import Study
from evaluation.studies.recruiting import invite, link
from tests.commands import document, run
from tests.evaluation.builders import launched_study
from tests.evaluation.studies.work import counted, exported, log, rate, rated_study
from tests.generation.builders import imported_job

pytestmark = pytest.mark.django_db


@pytest.fixture
def responses(tmp_path):
    rows = (f"c{n},Hi {n}.,ours,the <unk> is {n} .,Ho.\nc{n},Hi {n}.,llm,It is {n}.,Ho.\n" for n in range(4))
    (path := tmp_path / "responses.csv").write_text("context_id,context,system,response,reference\n" + "".join(rows))
    return path


def test_one_file_becomes_a_launched_study_in_which_seven_people_rate_everything(responses):
    made, study = document("create_study", "pilot", "--responses", responses), Study.objects.get()
    assert made["links"] == [link(person) for person in study.annotators.order_by("number")]
    assert (len(made["links"]), made["responses"], made["levelled"]) == (7, 8, True)
    assert (study.state, study.layout, study.assignments.count()) == ("open", "together", 4 * 7)


def test_it_prints_what_could_unblind_the_study_and_the_links(responses):
    printed = run("create_study", "pilot", "--responses", responses, "--annotators", 2, "--surface", "keep")
    assert "annotators will see it" in printed and "Unknown-word marks: ours 100%, llm 0%" in printed
    assert printed.count("/r/") == Study.objects.get().ratings_per_response == 2


def test_options_go_before_a_study_file_and_that_before_the_defaults(responses, tmp_path):
    (file := tmp_path / "design.toml").write_text('name = "x"\nseed = 3\nquota = 9\nratings_per_response = 2')
    options = ("--design", file, "--seed", 4, "--layout", "single", "--sample", 3, "--system", "llm", "--reference")
    assert document("create_study", "pilot", "--responses", responses, *options)["systems"] == [
        "llm",
        "Human reference",
    ]
    fields = ("name", "seed", "quota", "ratings_per_response", "layout", "sample_size")
    assert Study.objects.values_list(*fields).get() == ("pilot", 4, 9, 2, "single", 3)


def test_a_missing_or_bad_file_is_one_message(responses):
    responses.write_text(responses.read_text() + "c0,Hi 0.,llm,Again.,Ho.\n")
    with pytest.raises(CommandError, match=r"line 10: 'llm' answers context 'c0' twice"):
        run("create_study", "pilot", "--responses", responses)
    with pytest.raises(CommandError, match=r"absent\.toml: No such file"):
        run("create_study", "pilot", "--responses", responses, "--design", "absent.toml")
    assert not Study.objects.exists()


def test_a_real_file_is_rated_and_exported_as_it_was_written(real_data):
    made = document("create_study", "gupta", "--responses", real_data / "responses/gupta-dailydialog.csv")
    assert (made["contexts"], len(made["systems"]), made["levelled"]) == (100, 5, False)
    study = Study.objects.get()
    rate(study.annotators.first())
    rows = exported(study)
    assert len(rows) == 100 * 5 * 3 and all(row["shown"].strip() == row["response"].strip() for row in rows)


def test_a_study_is_drafted_edited_checked_launched_and_run(tmp_path, outsider):
    imported_job()
    assert run("study", "list") == "None yet.\n"
    assert "is a draft" in run("study", "draft", "--job", "outputs", "--name", "main")
    (file := tmp_path / "main.toml").write_text("ratings_per_response = 2\nquota = 1\nsample_size = 1")
    assert document("study", "edit", "main", file).items() >= {"quota": 1, "sample_size": 1}.items()
    file.write_text('quota = "none"\nsample_size = "all"')
    assert document("study", "edit", "main", file).items() >= {"quota": None, "sample_size": None}.items()
    assert "Responses will be shown untouched." in run("study", "check", "main")
    assert document("study", "check", "main", "--annotators", 3)["plan"]["scores"] == 3 * 2 * 2 * 3
    assert "study invite id:" in run("study", "launch", "main", "--annotators", 1)
    assert run("study", "invite", "main", "--name", "Ada").split()[::2] == ["A002", "Ada"]
    assert len(document("study", "links", "main")["links"]) == 2
    assert "Open link: http" in run("study", "open-link", "main", "on")
    states = [document("study", verb, "main")["state"] for verb in ("pause", "resume", "close")]
    assert states == ["paused", "open", "closed"]
    assert document("study", "extend", "main", 3)["ratings_per_response"] == 3
    assert document("study", "share", "main", "outsider")["shared_with"] == ["outsider"]
    run("study", "file", "main", "-o", file)
    assert document("study", "draft", file)["name"] == "main 2"
    assert document("study", "clone", "main")["name"] == "main 3"
    assert run("study", "list").splitlines()[1].split()[1:] == ["closed", "0", "of", "9", "main"]
    assert log()[0][:3] == ("command line", "launch", "main")


def test_annotators_are_watched_excluded_paid_and_erased(tmp_path):
    study = launched_study(5, degraded_controls=1)
    rate(*invite(study, 1, ["Ada\x1b[2J"]))
    shown = " ".join(run("study", "show", "pilot").split())
    assert "50% done" in shown and "A001 5 5.0 0.00 - - 0 of 1 (too few checks) Constant answers" in shown
    assert "\x1b" not in run("study", "links", "pilot")
    run("study", "exclude", "pilot", "A001", "--reason", "constant")
    assert document("study", "show", "pilot")["annotators"][0]["counted"] == 0
    run("study", "include", "pilot", "A001")
    assert run("study", "relink", "pilot", "1").split()[-3] == link(study.annotators.get())
    run("study", "payment", "pilot", "-o", file := tmp_path / "pay.csv")
    assert "A001,Ada" in file.read_text()
    assert (document("study", "erase-all", "pilot"), counted(study)) == ({"erased": 1}, {"A001": 5})


def test_deleting_ratings_takes_the_studys_name():
    rated_study()
    with pytest.raises(CommandError, match="holds 36 ratings"):
        run("study", "delete", "pilot")
    assert document("study", "delete", "pilot", "--confirm", "pilot") == {"deleted": "pilot"}
    assert not Study.objects.exists()
