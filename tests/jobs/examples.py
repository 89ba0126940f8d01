"""Jobs for the tests. Real workers import them too."""

import os
import signal
import time
from pathlib import Path

from django.db import OperationalError

from annotation.jobs.models import Job
from annotation.jobs.queue import enqueue, job
from modeling.errors import InputError


@job(title="Echo")
def echo(run, **arguments):
    return arguments


@job(title="Tick")
def tick(run):
    return "tock"


@job(title="Count down")
def count_down(run, number):
    if number:
        enqueue(count_down, number=number - 1, delay=3600)
    else:
        enqueue(own_pid)


@job(title="Break")
def break_down(run, how):
    if how == "nan":
        return float("nan")
    raise {
        "input": InputError("Row 3 has no label."),
        "odd input": InputError("Cannot read a\0b\udce9.jpg"),
        "bug": KeyError("a secret"),
        "exit": SystemExit(1),
        "database": OperationalError("database is locked"),
    }[how]


@job(title="Stumble")
def stumble_once(run):
    if Job.objects.get(pk=run.job_id).attempts == 1:
        raise OperationalError("server closed the connection unexpectedly")


@job(title="Wait")
def wait_for_file(run, path):
    """Reports its process id as its progress message until the file exists."""
    while not Path(path).exists():
        run.progress(0.5, str(os.getpid()))
        time.sleep(0.02)


@job(title="Train", queue="training")
def train_until_file(run, path):
    wait_for_file(run, path)


@job(title="Name the process", queue="training")
def own_pid(run):
    return os.getpid()


@job(title="Name the share of the cores", queue="training")
def own_share(run):
    return Path("/proc/self/autogroup").read_text()


@job(title="Crash", queue="training")
def crash(run):
    os.kill(os.getpid(), signal.SIGKILL)


def unmarked(run):
    return "ran"
