"""The processes of an instance. `plurivox serve` runs this module as `web HOST PORT WORKERS` and `worker`."""

import multiprocessing
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from annotation.jobs.lifeline import when_parent_ends

# How long requests and jobs get to end by themselves once the server is told to stop.
GRACE_SECONDS = 5
CONNECTIONS = 16_384  # For each web process.


def web(host: str, port: int | str, workers: int | str) -> None:
    from granian import Granian
    from granian.constants import Interfaces
    from granian.log import LogLevels

    _allow_open_files(2 * CONNECTIONS)
    Granian(
        "annotation.config.wsgi:application",
        address=host,
        port=int(port),
        interface=Interfaces.WSGI,
        workers=int(workers),
        # Enough that votes find one free while deals wait for a study's lock. Each holds a connection.
        blocking_threads=8,
        # Past this many waiting requests, Granian answers 503. A whole class can arrive at once.
        backlog=CONNECTIONS,
        backpressure=CONNECTIONS,
        log_level=LogLevels.error,
        workers_kill_timeout=GRACE_SECONDS - 2,
    ).serve(target_loader=_load_application, wrap_loader=False)


def _allow_open_files(wanted: int) -> None:
    """Each connection is one, and a shell often allows only 256 or 1,024."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, allowed), hard))


def _load_application() -> Callable[..., Any]:
    if parent := multiprocessing.parent_process():
        # Granian's workers would outlive a main process that was killed, and keep the port.
        threading.Thread(target=_exit_after, args=(parent.join,), daemon=True).start()
    from annotation.config.wsgi import application

    return application


def worker(queue: str | None = None) -> None:
    from celery import signals
    from celery.exceptions import SecurityWarning

    from annotation.config.celery import app

    # Its advice is a command-line option that `plurivox serve` does not have.
    warnings.filterwarnings("ignore", "You're running the worker with superuser", SecurityWarning)
    signals.worker_ready.connect(lambda sender, **_: sender.timer.call_repeatedly(5, _show_life), weak=False)
    quiet = {"quiet": True, "without_gossip": True, "without_mingle": True, "without_heartbeat": True}
    app.Worker(queues=queue, **quiet).start()


def beat() -> None:
    from celery import signals
    from celery.beat import Service

    from annotation.config.celery import app

    signals.after_task_publish.connect(_show_life)
    # Left to itself, the service would keep its schedule in files in the current folder.
    Service(app, scheduler_cls=app.conf.beat_scheduler).start()


def worker_and_beat() -> None:
    """Beat as one more thread of the worker saves a process's worth of memory."""
    from annotation.config.celery import app

    app.finalize()
    threading.Thread(target=_exit_after, args=(beat,), name="beat", daemon=True).start()
    worker()


def _show_life(**_: object) -> None:
    """For a container's health check, which looks at this file's age."""
    if path := os.environ.get("PLURIVOX_ALIVE_FILE"):
        Path(path).touch()


def _exit_after(wait: Callable[[], object]) -> None:
    try:
        wait()
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)
    os._exit(1)


def _stop() -> None:
    os.kill(os.getpid(), signal.SIGTERM)
    _exit_after(lambda: time.sleep(GRACE_SECONDS))


if __name__ == "__main__":
    when_parent_ends(_stop)
    services: dict[str, Callable[..., None]] = {"web": web, "worker": worker_and_beat}
    services[sys.argv[1]](*sys.argv[2:])
