"""Telling workers that there is something to do, and knowing whether any is listening."""

import logging
from collections.abc import Iterable
from datetime import timedelta
from functools import partial

from django.conf import settings
from django.db import transaction
from django.db.models.functions import Now

from generation.models import Heartbeat

TASK = "generation.work"
SILENCE = timedelta(seconds=15)  # after which a worker is taken for dead
log = logging.getLogger(__name__)


def wake(queues: Iterable[str]) -> None:
    transaction.on_commit(partial(send_wake_ups, set(queues)))


def send_wake_ups(queues: Iterable[str]) -> bool:
    """Says whether they were sent. A lost one costs a second or so, since workers look for themselves too."""
    from celery import current_app

    redis = settings.BROKER_URL.startswith("redis")
    timeouts = {"socket_connect_timeout": 1, "socket_timeout": 1} if redis else {}
    try:
        with current_app.connection_for_write(transport_options={"max_retries": 0, **timeouts}) as broker:
            for queue in queues:
                current_app.send_task(TASK, queue=queue, connection=broker, retry=False, ignore_result=True)
    except Exception as error:
        cause = str(error).partition("\n")[0]
        log.warning("The broker cannot be reached (%s). Running workers find their work without it.", cause)
        return False
    return True


def unserved(queues: Iterable[str]) -> list[str]:
    """Those of the queues that no living worker takes work from."""
    alive = Heartbeat.objects.filter(at__gt=Now() - SILENCE).values_list("queue", flat=True)
    return sorted(set(queues) - set(alive))
