"""Real workers, schedulers and brokers."""

import os
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import redis
from django.db import connection
from django.utils import timezone

from annotation.config.celery import broker_settings
from annotation.jobs import claims
from annotation.jobs.models import Job
from annotation.jobs.queue import enqueue
from annotation.jobs.sweeping import STALE_AFTER
from annotation.jobs.worker import Worker
from tests.jobs.examples import crash, echo, own_pid, own_share, train_until_file
from tests.processes import ROOT, Process, Server, plurivox, wait_until_gone

pytestmark = [pytest.mark.processes, pytest.mark.django_db(transaction=True)]
CELERY = ("celery", "--app", "annotation.config.celery")


def found(**fields):
    return lambda: Job.objects.filter(**fields).first()


def ask(code, home, env):
    """Enqueue from another process, which wakes workers through the real broker."""
    done = plurivox("shell", "-c", f"from tests.jobs.examples import *; {code}", home=home, env=env)
    assert (done.returncode, done.stderr) == (0, "")


def check_that_messages_alone_drive_a_worker(worker, home, env):
    """No scheduler is running, so no sweep can cover for a message that did not arrive."""
    go = home / "go"
    ask(f"enqueue(train_until_file, path={str(go)!r}); enqueue(own_pid)", home, env)
    training = worker.wait_for(found(title="Train", progress=0.5))
    assert int(training.message) in worker.descendants()

    ask("enqueue(echo, word='later', delay=1)", home, env)
    assert worker.wait_for(found(title="Echo", status="done")).result == {"word": "later"}
    assert Job.objects.get(title="Name the process").status == "queued"

    go.touch()
    second = worker.wait_for(found(title="Name the process", status="done"))
    assert second.result not in (worker.process.pid, int(training.message))


def test_a_worker_on_the_embedded_broker(live_env, tmp_path):
    home = tmp_path / "odd; name?100%41"
    with Process(*CELERY, "worker", home=home, env=live_env) as worker:
        check_that_messages_alone_drive_a_worker(worker, home, live_env)
    with closing(sqlite3.connect(home / "broker.sqlite3")) as broker:
        assert broker.execute("SELECT count(*) FROM kombu_message WHERE NOT visible").fetchone() == (0,)


@pytest.fixture
def redis_env(live_env, settings):
    url = os.environ.get("PLURIVOX_TEST_REDIS_URL")
    if not url or connection.vendor != "postgresql":
        pytest.skip("needs PLURIVOX_TEST_REDIS_URL, and a DATABASE_URL for PostgreSQL")
    settings.REDIS_URL = url
    prefix = broker_settings()["broker_transport_options"]["global_keyprefix"]
    yield {**live_env, "REDIS_URL": url}
    with redis.Redis.from_url(url) as client:
        ours = list(client.scan_iter(f"{prefix}*"))
        assert ours, "Nothing went through Redis under this instance's prefix."
        client.delete(*ours)


def test_a_worker_and_beat_on_redis_and_postgresql(redis_env, tmp_path):
    with Process(*CELERY, "worker", home=tmp_path, env=redis_env) as worker:
        check_that_messages_alone_drive_a_worker(worker, tmp_path, redis_env)
        unannounced = enqueue(echo, word="its message was lost")
        with Process(*CELERY, "beat", home=tmp_path, env=redis_env):
            worker.wait_for(found(pk=unannounced.pk, status="done"))
            worker.wait_for(lambda: Job.objects.filter(title="Tick", status="done").count() >= 2)
    assert not (tmp_path / "broker.sqlite3").exists()


def test_instances_that_share_a_redis_use_different_keys(settings, monkeypatch):
    settings.REDIS_URL = "redis://127.0.0.1/0"
    ours = broker_settings()["broker_transport_options"]["global_keyprefix"]
    monkeypatch.setitem(settings.DATABASES["default"], "NAME", "another")
    assert broker_settings()["broker_transport_options"]["global_keyprefix"] != ours


def test_serve_recovers_from_a_killed_worker_and_hands_jobs_back_when_stopped(live_env, tmp_path):
    job = enqueue(train_until_file, path=str(tmp_path / "never"))
    with Server(home=tmp_path, env=live_env) as server:
        server.wait_for(lambda: Job.objects.filter(title="Tick", status="done").count() >= 2)
        trainer = int(server.wait_for(found(pk=job.pk, progress=0.5)).message)
        [worker] = [pid for pid, command in server.descendants().items() if command.endswith("worker")]
        os.kill(worker, signal.SIGKILL)
        wait_until_gone([trainer])

        Job.objects.filter(pk=job.pk).update(heartbeat_at=timezone.now() - STALE_AFTER)
        server.wait_for(found(pk=job.pk, attempts=2, progress=0.5))
    job.refresh_from_db()
    assert (job.status, job.attempts) == ("queued", 1)


def test_a_training_process_that_crashes_fails_only_its_own_job(live_env, monkeypatch):
    for name, value in {**live_env, "PYTHONPATH": str(ROOT)}.items():
        monkeypatch.setenv(name, value)
    Job.objects.filter(pk=enqueue(crash).pk).update(attempts=claims.MAX_ATTEMPTS - 1)
    enqueue(own_pid)
    Worker().work("training")
    assert list(Job.objects.order_by("pk").values_list("status", "message")) == [
        ("failed", claims.GAVE_UP),
        ("done", ""),
    ]


@pytest.mark.skipif(not Path("/proc/self/autogroup").exists(), reason="Only Linux shares cores by session")
def test_a_training_process_gives_way_to_other_sessions_too(live_env, monkeypatch):
    for name, value in {**live_env, "PYTHONPATH": str(ROOT)}.items():
        monkeypatch.setenv(name, value)
    before = Path("/proc/self/autogroup").read_text()
    enqueue(own_share)
    Worker().work("training")
    assert Job.objects.get().result.split()[1:] == ["nice", "19"]
    assert Path("/proc/self/autogroup").read_text() == before
