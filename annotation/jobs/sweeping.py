"""Upkeep that the scheduler asks for: recovering from killed workers and lost messages, and pruning."""

import logging
import time
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, Max, OuterRef, Q
from django.utils import timezone

from annotation.jobs import claims
from annotation.jobs.models import Job
from annotation.jobs.running import HEARTBEAT_SECONDS
from annotation.jobs.waking import wake

logger = logging.getLogger(__name__)

STALE_AFTER = timedelta(seconds=45)
KEEP_REPEATED = timedelta(hours=1)
KEEP_FINISHED = timedelta(days=30)
ASKED_AGAIN = Exists(Job.objects.filter(key=OuterRef("key"), pk__gt=OuterRef("pk")))


def sweep() -> None:
    for queue in Job.Queue.values:
        if claims.startable([queue]).exists():
            wake(queue)
    requeue_stale()


def is_stalled() -> bool:
    """Whether work has long been due and no worker is doing any."""
    long_due = claims.startable([Job.Queue.DEFAULT]).filter(run_after__lt=timezone.now() - STALE_AFTER)
    return long_due.exists() and not Job.objects.filter(status=Job.Status.RUNNING).exists()


def requeue_stale() -> None:
    stale = Job.objects.filter(status=Job.Status.RUNNING, heartbeat_at__lt=timezone.now() - STALE_AFTER)
    if not stale.exists():
        return
    # Live jobs look stale too after a laptop's sleep or a long write to SQLite. Wait for any such write
    # to end (a transaction there starts by taking the lock), then give them time to show a sign of life.
    with transaction.atomic():
        suspects = list(stale.values_list("pk", flat=True))
    time.sleep(2 * HEARTBEAT_SECONDS)
    for pk in suspects:
        with transaction.atomic():
            if job := stale.select_for_update().filter(pk=pk).first():
                logger.warning("%s lost its worker on attempt %d", job, job.attempts)
                claims.retry(job)


def prune() -> None:
    """Delete old finished jobs, but never a study's latest of each kind, which its pages show."""
    now = timezone.now()
    latest = Job.objects.values("kind", "study_id").annotate(last=Max("pk")).values("last")
    Job.objects.filter(
        Q(finished_at__lt=now - KEEP_FINISHED)
        | Q(ASKED_AGAIN, status=Job.Status.DONE, finished_at__lt=now - KEEP_REPEATED)
    ).exclude(pk__in=latest).delete()
