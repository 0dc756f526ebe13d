"""Celery's side of a worker: one task, which does whatever the database says is waiting."""

from typing import Any

from celery import current_app, shared_task, signals
from celery.worker import state

from generation.waking import TASK
from generation.worker.loop import Worker

worker = Worker()


@shared_task(name=TASK)
def work() -> None:
    worker.drain(stopping=lambda: state.should_stop is not None)


@signals.worker_init.connect
def start_watching(**_: Any) -> None:
    worker.watch(queues=list(current_app.amqp.queues.consume_from))
