import json

from annotation_site.cli import overview


def test_the_overview_explains_our_commands_and_leaves_out_those_of_django():
    commands = dict(line.split(maxsplit=1) for line in overview().splitlines() if line.startswith("  "))
    assert {"serve", "reproduce", "import_corpus", "create_study", "export", "analyze", "score"} <= commands.keys()
    assert "flush" not in commands and "runserver" not in commands


def test_output_is_utf_8_in_any_locale(site):
    site.env |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    path = site.home / "responses.csv"
    path.write_text("context_id,context,system,response\n1,Hello,Zoë,Hi there\n")
    assert json.loads(site.run("score", path, "--json").stdout)["metrics"][0]["system"] == "Zoë"


def test_a_name_typed_in_another_encoding_is_refused_in_one_line(site):
    refused = site.run("study", "show", "caf\udce9", check=False)
    assert refused.returncode == 1 and "UTF-8" in refused.stderr and refused.stderr.count("\n") == 1


def test_a_damaged_database_is_explained_in_one_line(site):
    site.env["DATABASE_URL"] = ""
    (site.home / "rejoinder.sqlite3").write_bytes(b"damaged" * 1000)
    refused = site.run("add_user", "ada", check=False)
    assert refused.returncode == 1 and "rejoinder restore" in refused.stderr and refused.stderr.count("\n") == 1
