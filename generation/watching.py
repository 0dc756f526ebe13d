"""Following a job from a terminal."""

import time

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, TextColumn, TimeRemainingColumn
from rich.progress import Progress as Bars

from csrr_model.errors import Refusal
from generation.models import Job
from generation.progress import Progress, progress

WORKER_START_SECONDS = 20


def wait_for(job: Job, *, metrics: bool = True) -> Progress:
    """Shows a bar for each system on standard error until the job has ended and, with `metrics`, is scored."""
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    warn_at = time.monotonic() + WORKER_START_SECONDS
    with Bars(*columns, console=Console(stderr=True)) as bars:
        rows = {}
        while True:
            now = progress(job)
            for each in now.systems:
                if each.system not in rows:
                    rows[each.system] = bars.add_task(each.system.name)
                bars.update(rows[each.system], total=each.total, completed=each.done)
            if now.state != Job.State.RUNNING and not (metrics and now.scoring):
                break
            if now.queues_without_worker and time.monotonic() > warn_at:
                bars.console.print("No worker is running for this job. Start one with: rejoinder worker")
                warn_at = float("inf")
            time.sleep(0.25)
    if now.state != Job.State.DONE:
        ending = f"failed: {now.error}" if now.error else "was cancelled."
        raise Refusal(f"Job {job.pk} {ending} `rejoinder job retry {job.pk}` goes on from where it stopped.")
    return now
