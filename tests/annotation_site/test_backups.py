import os
import sqlite3
import threading
import zipfile
from contextlib import closing

import pytest

from benchmarks.annotator import check_export, exported_ratings, raters_for
from tests.generation.builders import corpus_file
from tests.sites import Site, new_postgres_database, wait_for

pytestmark = pytest.mark.slow


def rate(links, screens):
    raters = raters_for(links)
    for rater in raters:
        rater.open()
        for _ in range(screens):
            assert rater.rate()
    return raters


def acknowledged(raters):
    return [rating for rater in raters for rating in rater.acknowledged]


def test_a_restore_on_a_live_site_brings_back_the_exports_and_keeps_what_it_replaced(site, tmp_path):
    links = site.study(annotators=2)["links"]
    site.serve("--no-worker")
    raters = rate(links, screens=2)
    before = site.ratings("pilot")
    site.run("backup", tmp_path / "backup.zip")
    assert raters[0].rate()

    assert "--replace" in site.run("restore", tmp_path / "backup.zip", check=False).stderr
    site.run("restore", tmp_path / "backup.zip", "--replace")
    assert site.ratings("pilot") == before != []

    [replaced] = (site.home / "backups").iterdir()
    site.run("restore", replaced, "--replace")
    assert raters[0].rate()
    check_export(acknowledged(raters), site.ratings("pilot"))


def test_a_backup_taken_during_rating_holds_whole_screens_and_the_corpora(site, tmp_path):
    site.run("import_corpus", "things", corpus_file(tmp_path))
    [rater] = raters_for(site.study(contexts=5000, annotators=1)["links"])
    site.serve("--no-worker")
    rater.open()
    done = threading.Event()

    def keep_rating():
        while not done.wait(0.005) and rater.rate():
            pass

    thread = threading.Thread(target=keep_rating)
    thread.start()
    earlier = wait_for(lambda: list(rater.acknowledged))
    site.run("backup", tmp_path / "backup.zip")
    at_the_end = len(rater.acknowledged)
    wait_for(lambda: len(rater.acknowledged) > at_the_end + 6)  # one screen may have been saved and not yet answered
    done.set()
    thread.join()

    elsewhere = Site(tmp_path / "elsewhere")
    elsewhere.run("restore", tmp_path / "backup.zip")
    restored = elsewhere.ratings("pilot")
    assert len(earlier) <= len(restored) < len(rater.acknowledged) and len(restored) % 6 == 0
    check_export(rater.acknowledged[: len(restored)], restored)
    assert [file.read_bytes() for file in (elsewhere.home / "corpora").iterdir()] == [
        file.read_bytes() for file in (site.home / "corpora").iterdir()
    ]


def test_a_broken_or_later_backup_is_refused_and_changes_nothing(site, tmp_path):
    good, cut, hollow, later = (tmp_path / f"{name}.zip" for name in ("good", "cut", "hollow", "later"))
    assert "is empty" in site.run("backup", good).stderr
    site.study()
    assert "never overwrites" in site.run("backup", good, check=False).stderr
    cut.write_bytes(good.read_bytes()[:-100])
    database = zipfile.ZipFile(good).extract("rejoinder.sqlite3", tmp_path)
    with closing(sqlite3.connect(database, isolation_level=None)) as connection:
        connection.execute("INSERT INTO django_migrations VALUES (NULL, 'evaluation', '9999_new', '2099-01-01')")
    with zipfile.ZipFile(later, "w") as archive:
        archive.write(database, "rejoinder.sqlite3")
    with zipfile.ZipFile(hollow, "w") as archive:
        archive.writestr("rejoinder.sqlite3", "")
    for broken in (cut, hollow):
        assert "not a whole Rejoinder backup" in site.run("restore", broken, "--replace", check=False).stderr
    assert "Upgrade first" in site.run("restore", later, "--replace", check=False).stderr
    assert site.ratings("pilot") == []


def test_one_command_moves_a_site_to_postgresql_and_annotators_go_on(site):
    if not (server := os.environ.get("TEST_DATABASE_URL")):
        pytest.skip("needs PostgreSQL")
    site.env["DATABASE_URL"] = ""
    links = site.study(annotators=2)["links"]
    web = site.serve("--no-worker")
    earlier = rate(links, screens=2)
    before = site.ratings("pilot")

    assert "Set DATABASE_URL" in site.run("move_to_postgresql", check=False).stderr
    site.env["DATABASE_URL"] = new_postgres_database(server)
    assert "still running" in site.run("move_to_postgresql", check=False).stderr
    site.kill(web)
    site.run("move_to_postgresql")
    assert site.ratings("pilot") == before and exported_ratings(before)
    assert "already moved" in site.run("move_to_postgresql", check=False).stderr
    forgetful = Site(site.home, DATABASE_URL="")
    assert "has moved to PostgreSQL" in forgetful.run("add_user", "ada", check=False).stderr

    site.serve("--no-worker")
    check_export(acknowledged(earlier + rate(links, screens=1)), site.ratings("pilot"))
