"""Studies for the benchmarks, put straight into the database. Set Django up before importing this."""

import math
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models import Model
from django.urls import reverse
from django.utils import timezone

from annotation.collection.judging import judge_in_parts
from annotation.collection.models import Batch, Consent, Participant, Slot, Vote
from annotation.jobs.models import UNFINISHED, Job
from annotation.jobs.queue import enqueue, jobs_of
from annotation.results.analyses import refresh_analysis
from annotation.results.training.runs import request_training, train_models
from annotation.studies.bulk import insert_rows
from annotation.studies.lifecycle import open_study
from annotation.studies.media import store_image
from annotation.studies.models import Item, Media, Study, StudyDay
from annotation.studies.presets import create_study
from modeling.errors import InputError

HIT_RATE, CONTROL_HIT_RATE = 0.5, 0.92  # How often a vote is the item's own label rather than a random one.


@transaction.atomic
def fill_study(owner: User, votes: int, *, people: int = 90, seed: int = 0, judged: bool = True) -> Study:
    """A closed study of the default protocol, with `votes` rounded up to whole batches of text items.

    Everyone answers each day's set, so there are about `votes / people` items. `judged` stores AP's verdicts.
    """
    rng = np.random.default_rng(seed)
    study = create_study(owner, f"{votes:,} simulated votes")
    count = math.ceil(votes / (study.batch_size + 1))
    days = math.ceil(count / people)
    study.status, study.planned_days = Study.Status.CLOSED, days
    study.starts_on, study.closed_on = study.today() - timedelta(days), study.today()
    study.save()
    contents = [{"text": f"Simulated item {number}"} for number in range(days * study.batch_size)]
    _add_batches(study, *_add_items(study, contents, rng), count, people, rng, judged)
    return study


def closed_study(votes: int) -> tuple[int, int]:
    """Its id, and how many votes it has."""
    study = fill_study(_owner(), votes)
    vacuum()
    return study.id, Vote.objects.filter(slot__batch__study=study).count()


def learn_sizes() -> None:
    """As a database that grew by itself would. A bare ANALYZE locks tables that all databases share."""
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"ANALYZE {table}")


def vacuum() -> None:
    """A database that grew by itself would have done this long before, and not while it is being timed."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM")


def store_pictures(files: list[Path]) -> list[dict[str, Any]]:
    """Normalise them as an import does, and return the fields of their Media."""

    def stored(path: Path) -> dict[str, Any]:
        with path.open("rb") as file:
            media = store_image(file)
        return {"file": path.name, "key": media.key, "width": media.width, "height": media.height}

    with ThreadPoolExecutor() as pool:
        return list(pool.map(stored, files))


@transaction.atomic
def open_picture_study(pictures: list[dict[str, Any]], votes: int = 0, seed: int = 0) -> str:
    """Return the link of a study of the default protocol that has a batch today.

    With `votes`, today is its last day, and simulated people gave that many on the days before.
    """
    rng = np.random.default_rng(seed)
    study = create_study(_owner(), "Emotion in context", weekdays=list(range(7)))
    days, over = divmod(len(pictures), study.batch_size)
    if over or days < 1 + bool(votes):
        raise InputError(
            f"The pictures must fill days of {study.batch_size}, and stored votes need two days."
        )
    media = Media.objects.bulk_create(Media(study=study, **fields) for fields in pictures)
    items, truth = _add_items(study, [{"image": each} for each in media], rng)
    # The extra day keeps it open for a run that crosses midnight.
    study.planned_days, study.extra_days = days, 1
    study.starts_on = study.today() - timedelta((days - 1) * bool(votes))
    study.save()
    if count := math.ceil(votes / (study.batch_size + 1)):
        _add_batches(study, items, truth, count, math.ceil(count / (days - 1)), rng, judged=True)
    open_study(study)
    Job.objects.all().delete()  # Filling asked for work that a study which grew by itself has behind it.
    return reverse("enter", args=[study.join_code])


def votes_of_visitors() -> list[tuple[str, int, float | None]]:
    """The batch's key, the position and the value of each vote that came through the server."""
    votes = Vote.objects.filter(slot__batch__participant__simulated=False)
    return list(votes.values_list("slot__batch__key", "slot__position", "value"))


def keep_worker_busy() -> dict[str, str]:
    """Ask for an analysis or a training run wherever the last has ended. Return how each stood."""
    study = Study.objects.get()
    analysis, training = (
        jobs_of(job, study.id).order_by("id").last() for job in (refresh_analysis, train_models)
    )
    if not analysis or analysis.status not in UNFINISHED:
        enqueue(refresh_analysis, study_id=study.id)
    if not training or training.status not in UNFINISHED:
        study.training_runs.all().delete()  # Or it would find its model up to date.
        request_training(study)
    return {name: job.status for name, job in (("analysis", analysis), ("training", training)) if job}


def failed_jobs() -> list[str]:
    return [f"{job.title}: {job.message}" for job in Job.objects.filter(status=Job.Status.FAILED)]


def _owner() -> User:
    return User.objects.get_or_create(username="owner")[0]


def _add_items(
    study: Study, contents: list[dict[str, Any]], rng: np.random.Generator
) -> tuple[list[Item], np.ndarray]:
    """Day by day, each day's controls first. Also returns the label that each item has."""
    question, size = study.questions.get(), study.batch_size
    truth = rng.integers(len(question.labels), size=len(contents))
    items = Item.objects.bulk_create(
        Item(
            study=study,
            name=f"item-{number}",
            day=number // size + 1,
            reserved=number % size < study.controls,
            expected={question.name: label} if number % size < study.controls else None,
            **content,
        )
        for number, (label, content) in enumerate(zip(truth.tolist(), contents, strict=True))
    )
    return items, truth


def _add_batches(
    study: Study,
    items: list[Item],
    truth: np.ndarray,
    count: int,
    people: int,
    rng: np.random.Generator,
    judged: bool,
) -> None:
    """`count` finished batches: `people` a day, up to yesterday."""
    question = study.questions.get()
    size, labels = study.batch_size, len(question.labels)
    days, now = math.ceil(count / people), timezone.now()
    first_day = study.today() - timedelta(days)
    dates = StudyDay.objects.bulk_create(
        StudyDay(study=study, number=day + 1, date=first_day + timedelta(day)) for day in range(days)
    )
    voters = Participant.objects.bulk_create(
        Participant(study=study, simulated=True, prepared=True) for _ in range(min(people, count))
    )
    form = study.consent_forms.latest()
    Consent.objects.bulk_create(Consent(participant=each, form=form, language="en") for each in voters)
    batches = Batch.objects.bulk_create(
        Batch(
            study=study,
            participant=voters[number % people],
            number=number // people + 1,
            day=dates[number // people],
            date=dates[number // people].date,
            calendar_set=number // people + 1,
            device="phone" if number % 3 else "laptop",
            expires_at=now,
            ended_at=now,
            finished=True,
        )
        for number in range(count)
    )

    # (batches, screens). The last screen repeats the first one that is not a control.
    place = rng.permuted(np.tile(np.arange(size), (count, 1)), axis=1)
    control = place < study.controls
    item = place + (np.arange(count) // people * size)[:, None]
    hit = rng.random(item.shape) < np.where(control, CONTROL_HIT_RATE, HIT_RATE)
    value = np.where(hit, truth[item], rng.integers(labels, size=item.shape))
    repeated = (np.arange(count), control.argmin(axis=1))
    item, value = (np.column_stack([each, each[repeated]]) for each in (item, value))
    roles = np.array(
        [Slot.Role.ORDINARY.value, Slot.Role.CONTROL.value, Slot.Role.REPEAT.value], dtype=object
    )
    _insert(
        Slot,
        batch_id=np.repeat([batch.id for batch in batches], size + 1),
        position=np.tile(np.arange(1, size + 2), count),
        item_id=np.array([each.id for each in items])[item.ravel()],
        role=roles[np.column_stack([control, np.full(count, 2)]).ravel()],
        **dict.fromkeys(["spare", "seen_before", "skipped"], False),
    )
    slots = Slot.objects.filter(batch__study=study).order_by("batch_id", "position")
    _insert(
        Vote,
        slot_id=np.fromiter(slots.values_list("id", flat=True).iterator(20_000), np.int64),
        question_id=question.id,
        revision=0,
        value=value.ravel(),
        milliseconds=rng.integers(900, 9000, size=value.size),
        received_at=connection.ops.adapt_datetimefield_value(now),
    )
    learn_sizes()
    if judged:
        judge_in_parts(study, study.batches.all())


def _insert(model: type[Model], **columns: object) -> None:
    """Each column is an array, or one value for all rows."""
    arrays = np.broadcast_arrays(*map(np.asarray, columns.values()))
    insert_rows(model, list(columns), zip(*(array.tolist() for array in arrays), strict=True))
