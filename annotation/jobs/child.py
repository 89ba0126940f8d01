"""The process that runs one claimed heavy job: `python -m annotation.jobs.child JOB_ID ATTEMPT`."""

import os
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path

import django

from annotation.jobs.lifeline import when_parent_ends

NICENESS = 19  # At 10, two cores fall behind in `python -m benchmarks crowd`.


def main(job_id: int, attempt: int) -> None:
    when_parent_ends(lambda: os._exit(1))
    # Ctrl-C is for the worker, which then hands the job back.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        _give_way()
    # Read by torch and NumPy as they load. On a machine that only trains, the operator can set it to all.
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, _cores() - 1)))
    django.setup()

    from annotation.jobs.models import Job
    from annotation.jobs.running import perform

    if job := Job.objects.filter(pk=job_id, status=Job.Status.RUNNING, attempts=attempt).first():
        perform(job, threading.Event())


def _give_way() -> None:
    """Votes come first on a machine that also serves pages."""
    os.nice(NICENESS)
    # Linux may share the cores out by session first, and then `nice` counts only within one. See sched(7).
    with suppress(OSError):
        os.setsid()
        Path("/proc/self/autogroup").write_text(str(NICENESS))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
