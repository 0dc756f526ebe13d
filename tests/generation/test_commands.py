import pytest
from django.core.management import CommandError

from generation.models import Job, System
from tests.commands import document, run
from tests.files import write
from tests.generation.builders import corpus_file, imported_job, stored_corpus
from tests.generation.running import texts, work

pytestmark = pytest.mark.django_db


def test_from_a_corpus_to_an_export(tmp_path, checkpoint_folder, chat_server):
    assert document("import_corpus", "lost", corpus_file(tmp_path))["dialogues"] == {
        "train": 30,
        "valid": 5,
        "test": 10,
    }
    assert document("add_system", "checkpoint", checkpoint_folder)["systems"][0]["name"] == "CSRR"
    run("add_system", "endpoint", chat_server.url, "big", "--name", "chat", "--concurrency", 2)
    systems = ["--system=CSRR", "--system=chat", "--system=retrieval"]
    queued = document(
        "job", "queue", "first", "--corpus=lost", *systems, "--contexts=3", "--temperature=0.5", "--seed=4"
    )
    assert (queued["state"], queued["total"], queued["queues_without_worker"]) == ("running", 9, ["default", "gpu"])
    assert "No worker is running for this job. Start one with: rejoinder worker" in run("job", "show", "first")

    assert "is cancelled" in run("job", "cancel", "first")
    with pytest.raises(CommandError, match=f"was cancelled. `rejoinder job retry {queued['id']}` goes on"):
        run("job", "watch", "first")
    run("job", "retry", queued["id"])
    run("job", "extend", "first", "--contexts=4", "--system=reference")
    run("job", "remove", "first", "TF-IDF retrieval")
    run("add_system", "lines", write(tmp_path / "mine.txt", "A\nB\nC\nD\n"), "--job=first")
    work()
    done = document("job", "watch", "first")
    assert (done["state"], done["done"], done["metrics"]["contexts"]) == ("done", 16, 4)
    assert {call.body["temperature"] for call in chat_server.calls} == {0.5}

    run("job", "export", "first", "responses", "-o", out := tmp_path / "out.jsonl")
    copy = document("job", "import", "copy", out)
    assert {each["system"] for each in copy["systems"]} == {"CSRR", "chat", "Human reference", "mine"}
    assert copy["done"] == 16


def test_outputs_join_a_job_from_a_responses_file(tmp_path):
    job = imported_job(contexts=1)
    text = 'context_id,context,system,response\nc0,"Where is box 0?\nWhich one do you mean?",gamma,Café.\n'
    path = write(tmp_path / "more.csv", text.encode("cp1252"))
    with pytest.raises(CommandError, match="encoding"):
        run("add_system", "responses", path, "--job", job.name)
    assert "'gamma' is system" in run("add_system", "responses", path, "--job", job.name, "--encoding=cp1252")
    assert texts(job, System.objects.get(name="gamma")) == {"c0": "Café."}


def test_systems_of_one_name_are_told_apart_and_can_share_a_job_once_renamed():
    stored_corpus()
    old, new = (document("add_system", "hub", f"{lab}/HRED")["systems"][0]["id"] for lab in ("old", "new"))
    listed = run("list", "systems")
    assert f"{old:>4}  hub           HRED (Hugging Face model old/HRED)" in listed and "new/HRED" in listed
    queue = ["job", "queue", "both", "--corpus=lost things", f"--system={old}"]
    with pytest.raises(CommandError, match="More than one system is called 'HRED'"):
        run(*queue, "--system=HRED")
    with pytest.raises(CommandError, match="rejoinder rename_system"):
        run(*queue, f"--system={new}")
    run("rename_system", old, "Old HRED")
    assert [each["system"] for each in document(*queue, "--system=HRED")["systems"]] == ["Old HRED", "HRED"]


def test_list_and_delete():
    assert run("list", "jobs") == "None yet.\n"
    job = imported_job()
    assert [(row["id"], row["state"]) for row in document("list", "jobs")["jobs"]] == [(job.pk, "done")]
    with pytest.raises(CommandError, match=f"while job {job.pk} uses it"):
        run("delete", "corpus", "outputs")
    assert run("delete", "job", "outputs") == "Deleted the job 'outputs'.\n"
    assert document("list", "corpora") == {"corpora": []}


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["import_corpus", "x", "absent.zip"], "absent.zip"),
        (["add_system", "hub", "not a model"], "neither a model id"),
        (["job", "show", "absent"], "There is no job 'absent'"),
        (["job", "queue", "x", "--corpus=lost", "--system=stock"], "There are: 'lost things'"),
        (["job", "queue", "x", "--corpus=lost things", "--system=stock", "--top-p=0.5"], "sampling only"),
    ],
)
def test_a_refusal_names_its_cause(arguments, message):
    stored_corpus()
    with pytest.raises(CommandError, match=message):
        run(*arguments)
    assert not Job.objects.exists()
