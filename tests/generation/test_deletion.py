from datetime import timedelta

import pytest
from django.utils import timezone

from csrr_model.errors import Refusal
from evaluation.studies.drafts import draft_study
from generation import deletion, sharing
from generation.jobs import queue_job
from generation.models import Chunk, Context, Corpus, Event, Job, Response, System
from generation.systems import floor
from tests.generation.builders import imported_job, stored_corpus
from tests.generation.running import finished

pytestmark = pytest.mark.django_db


def test_what_is_in_use_stays_until_its_users_are_gone(home, chat_server, admin_user):
    job = finished(system := chat_server.system())
    study = draft_study("pilot", job, None)
    for thing, user in ((job, f"study {study.pk}"), (job.corpus, f"job {job.pk}"), (system, f"job {job.pk}")):
        with pytest.raises(Refusal, match=f"while {user} uses it"):
            deletion.delete(thing, admin_user)
        assert thing in type(thing).visible_to(admin_user)
    study.delete()
    for thing in (job, job.corpus, system):
        deletion.delete(thing, admin_user)
    assert not any(model.objects.exists() for model in (Job, Chunk, Response, Corpus, Context, System))
    assert not any((home / "corpora").iterdir()) and Event.objects.filter(action="delete", who="admin").count() == 3


def test_what_came_with_a_file_is_shared_and_deleted_with_its_job(researcher, outsider):
    job = imported_job(owner=researcher)
    sharing.share(job, True, researcher)
    assert [model.visible_to(outsider).count() for model in (Job, Corpus, System)] == [1, 1, 2]
    deletion.delete(job, researcher)
    assert not any(model.objects.exists() for model in (Job, Response, Corpus, Context, System))


def test_a_files_contexts_stop_being_shared_with_its_job_though_another_job_uses_them(researcher, outsider):
    job = imported_job(owner=researcher)
    sharing.share(job, True, researcher)
    queue_job("theirs", job.corpus, [floor("stock")], owner=outsider)
    sharing.share(job, False, researcher)
    assert not Corpus.visible_to(outsider).exists()


def test_a_floor_can_be_neither_deleted_nor_hidden():
    with pytest.raises(Refusal, match="built in"):
        deletion.delete(floor("stock"), None)
    with pytest.raises(Refusal, match="built in"):
        sharing.share(floor("stock"), False, None)


def test_what_a_killed_process_left_is_cleared_away_and_an_import_under_way_is_not():
    abandoned, under_way, old = (stored_corpus() for _ in range(3))
    Corpus.objects.exclude(pk=old.pk).update(whole=False)
    Corpus.objects.exclude(pk=under_way.pk).update(created_at=timezone.now() - timedelta(days=1))
    deletion.purge_abandoned()
    assert set(Corpus.objects.all()) == {under_way, old} and not abandoned.contexts.exists()
