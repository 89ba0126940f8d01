"""Which of a question's models is in use, and which keep their weights."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet

from annotation.jobs.queue import Interrupted
from annotation.results.models import TrainingRun
from annotation.studies.planning import lock
from modeling.errors import InputError
from modeling.learning.run import MODEL_FILE, RIVAL
from modeling.reports.caveats import counted, decimal

PERSONAL = ("annotators", "pairs", "examples")  # The metrics that name people.
FINISHED = ["state", "metrics", "people", "weights", "learnt", "batches", "curves", "decision"]


def complete(
    version: TrainingRun,
    metrics: dict[str, Any],
    weights: Path,
    learnt: list[str],
    current: TrainingRun | None,
) -> None:
    """Store a finished model, and put it in use unless `current` did better."""
    version.people = {key: metrics.pop(key) for key in PERSONAL}
    version.state, version.metrics, version.learnt = TrainingRun.State.READY, metrics, learnt
    version.batches, version.curves = [], []
    with weights.open("rb") as file:
        version.weights.save(MODEL_FILE, File(file), save=False)
    runs = version.question.training_runs
    with transaction.atomic():
        lock(version.study)
        if wanted := runs.filter(id=version.id, state=TrainingRun.State.TRAINING).exists():
            # It may have been retired meanwhile.
            standing = current if current and runs.filter(in_use=True).exists() else None
            wins, version.decision = _decide(metrics, standing)
            version.save(update_fields=FINISHED)
            if wins:
                put_in_use(version)
            # One network can take hundreds of megabytes.
            drop_weights(runs.filter(number__lt=version.number, in_use=False))
    if not wanted:  # Cancelled, or one of its voters has withdrawn.
        version.weights.delete(save=False)
        raise Interrupted


def _decide(metrics: Mapping[str, Any], current: TrainingRun | None) -> tuple[bool, str]:
    """Whether the new model is to be used, and why. Log loss decides: accuracy ignores how sure it was."""
    if not current:
        return True, "Put in use, as there was no model in use for these labels."
    if RIVAL not in metrics["predictors"]:
        reason = metrics["rival_problem"] or "There were no items new to both, or its weights are gone."
        return False, f"Not put in use: it could not be compared with version {current.number}. {reason}"
    ours, theirs = metrics["log_loss"], metrics["predictors"][RIVAL]["log_loss"]["value"]
    return ours <= theirs, (
        f"{'Put' if ours <= theirs else 'Not put'} in use: its log loss was {decimal(ours)} against "
        f"{decimal(theirs)} for version {current.number}, on {counted(metrics['test_items'], 'item')} that "
        "neither learnt from."
    )


@transaction.atomic
def put_in_use(version: TrainingRun) -> None:
    lock(version.study)
    runs = version.question.training_runs
    runs.filter(in_use=True).update(in_use=False)
    if not runs.filter(id=version.id).exclude(weights="").update(in_use=True):
        raise InputError(f"Version {version.number} no longer has its weights.")


def drop_weights(runs: QuerySet[TrainingRun]) -> None:
    for name in runs.exclude(weights="").values_list("weights", flat=True):
        transaction.on_commit(partial(default_storage.delete, name))
    runs.update(weights="", in_use=False, learnt=[])
