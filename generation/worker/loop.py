"""A worker: one thread works, while others keep its lease, show that it lives, and look for forgotten work."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from datetime import timedelta

from django.db import connection
from django.db.models.functions import Now

from csrr_model.errors import Refusal
from generation import uploads
from generation.deletion import purge_abandoned
from generation.models import Chunk, Heartbeat, Queue, Trial, Work
from generation.outages import describe_outage
from generation.speakers.answers import Unavailable
from generation.systems import without_paths
from generation.waking import send_wake_ups
from generation.worker import leases
from generation.worker.duties import give_up, perform, request_scorings

LOOK_SECONDS = 1
BEAT_SECONDS = 3
TIDY_SECONDS = 600
KILLED = "The worker died while it was working on this. It may have run out of memory."
log = logging.getLogger(__name__)


class Worker:
    def __init__(self) -> None:
        self.queues: Sequence[str] = Queue.values
        self.holding: Work | None = None
        self.working = threading.Lock()
        # Held while the lease is renewed, so that no renewal lands after the work was put back.
        self.hand = threading.Lock()

    def drain(self, stopping: Callable[[], bool] = lambda: False) -> None:
        """Work until nothing is waiting."""
        if not self.working.acquire(blocking=False):
            return
        try:
            while not stopping() and (work := leases.outlast_outage(self._next)):
                if leases.outlast_outage(lambda: leases.claim(work)):
                    self._attempt(work)
        finally:
            self.working.release()

    def watch(self, queues: Sequence[str]) -> None:
        self.queues = queues
        _repeat(self.beat, BEAT_SECONDS)
        _repeat(self.look, LOOK_SECONDS)  # apart from the beat, since a broker that hangs must cost no lease
        if Queue.DEFAULT in queues:
            _repeat(tidy, TIDY_SECONDS)

    def beat(self) -> None:
        with self.hand:
            if self.holding:
                leases.renew(self.holding)
        for queue in self.queues:
            if not Heartbeat.objects.filter(queue=queue).update(at=Now()):
                Heartbeat.objects.get_or_create(queue=queue, defaults={"at": Now()})

    def look(self) -> None:
        """Finds work whose message was lost or whose worker died, and does it here if the broker is away."""
        if not self.working.locked() and (work := self._next()) and not send_wake_ups([work.queue]):
            self.drain()

    def _next(self) -> Work | None:
        request_scorings()
        return leases.next_waiting(self.queues)

    def _attempt(self, work: Work) -> None:
        if work.attempts > leases.MAX_ATTEMPTS:
            reason, final = f"{KILLED} ({leases.MAX_ATTEMPTS} attempts)", True
        else:
            try:
                return self._perform(work)
            except Refusal as refusal:
                reason, final = str(refusal), True
            except Exception as error:
                log.exception("Attempt %s at %s failed", work.attempts, work)
                reason = f"{_cause(error)} (attempt {work.attempts} of {leases.MAX_ATTEMPTS})"
                final = work.attempts == leases.MAX_ATTEMPTS
        if isinstance(work, Chunk | Trial):
            reason = without_paths(work.system, reason)
        reason = reason.replace("\0", "").encode(errors="replace").decode()
        leases.outlast_outage(lambda: give_up(work, reason) if final else leases.put_back(work, reason))

    def _perform(self, work: Work) -> None:
        self.holding = work
        try:
            leases.outlast_outage(lambda: perform(work))
        finally:
            with self.hand:
                self.holding = None


def _cause(error: Exception) -> str:
    if isinstance(error, Unavailable):
        return str(error)
    return describe_outage(error) or f"{type(error).__name__}: {error}"[:1000]


def tidy() -> None:
    purge_abandoned()
    uploads.discard_old()
    Trial.objects.filter(created_at__lt=Now() - timedelta(days=1)).delete()


def _repeat(action: Callable[[], None], seconds: float) -> None:
    def run() -> None:
        while True:
            try:
                action()
            except Exception as error:
                log.warning("The worker's %s failed and will be repeated: %s", action.__name__, str(error).strip())
                connection.close()
            time.sleep(seconds)

    threading.Thread(target=run, name=action.__name__, daemon=True).start()
