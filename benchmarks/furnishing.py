"""A running study that has something on every page. Set Django up before importing this."""

import math
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from unittest.mock import patch

from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.test import override_settings
from PIL import Image

from annotation.collection.imports import drafts
from annotation.collection.judging import judge_in_parts
from annotation.collection.models import Batch, Consent, Participant
from annotation.collection.recruiting.models import Person, Recruiting, Reminder, Source
from annotation.jobs.queue import enqueue
from annotation.jobs.running import run_queued
from annotation.results.analyses import analysis_settings
from annotation.results.exports import request_export
from annotation.results.kept import keep_analysis
from annotation.results.training import request_prediction, request_training, runs
from annotation.studies.media import store_picture
from annotation.studies.models import Item, Media, Study
from annotation.studies.planning import plan_days
from benchmarks.filling import failed_jobs, fill_study, learn_sizes
from modeling.learning.settings import TrainSettings

PICTURES, PICTURE_SIZE = 60, (64, 48)


@dataclass(frozen=True)
class Size:
    days: int  # Each has 56 items.
    people: int
    daily: int = 55  # Of the people, who come on a day.
    pilot: int = 5  # More people, who label everything.


def furnished_study(owner: User, size: Size, backbone: str) -> Study:
    """Open today, on an extra day. It has analyses, an export, a model, a prediction and a roster."""
    seats = size.daily + size.pilot
    with transaction.atomic():
        study = fill_study(owner, size.days * seats * 57, people=seats, judged=False)
        study.status, study.closed_on, study.extra_days = Study.Status.OPEN, None, 1
        study.weekdays = list(range(7))
        study.save()
        _add_pictures(study)
        _seat_people(study, size)
        judge_in_parts(study, study.batches.all().main())
        study.about_questions.create(name="age", prompt={"en": "Age?"}, labels=["a", "b"], translations={})
        study.uploads.create()
    learn_sizes()
    votes = SimpleUploadedFile("votes.csv", b"item,annotator,label\nx,a,yes\nx,b,no\n")
    enqueue(drafts.preview, user_id=owner.id, draft=drafts.store([votes], None), options={})
    keep_analysis(study, "Kept", analysis_settings(study))
    request_export(study, owner)
    request_training(study)
    # A model's pages grow with its people, not with how much it has learnt from each.
    briefly = partial(TrainSettings, model="single-task", max_epochs=1)
    with (
        override_settings(BACKBONE=backbone),
        patch.object(runs, "TrainSettings", briefly),
        patch.object(runs, "voted_batches", lambda study: study.batches.main().filter(number=1)),
    ):
        run_queued()
        if failures := failed_jobs():
            raise RuntimeError(failures)
        request_prediction(study, item="item-9")
        run_queued()
    learn_sizes()
    return study


@transaction.atomic
def grow_to(study: Study, items: int) -> None:
    """Add items, and the days that they need."""
    days = math.ceil(items / study.batch_size)
    numbers = range(study.items.count(), days * study.batch_size)
    media = _media(study, numbers)
    Item.objects.bulk_create(
        Item(
            study=study,
            name=f"item-{number}",
            image=image,
            expected={"emotion": number % 7} if number % study.batch_size < study.controls else None,
        )
        for number, image in zip(numbers, media, strict=True)
    )
    learn_sizes()
    plan_days(study)
    learn_sizes()


def _media(study: Study, numbers: range) -> list[Media]:
    colours = (Image.new("RGB", PICTURE_SIZE, (4 * n, n * 37 % 256, 128)) for n in range(PICTURES))
    keys = cycle([store_picture(picture, PICTURE_SIZE).key for picture in colours])
    width, height = PICTURE_SIZE
    return Media.objects.bulk_create(
        Media(study=study, file=f"photo-{number}.jpg", key=next(keys), width=width, height=height)
        for number in numbers
    )


def _add_pictures(study: Study) -> None:
    items = list(study.items.order_by("id"))
    for item, image in zip(items, _media(study, range(len(items))), strict=True):
        item.image = image
    Item.objects.bulk_update(items, ["image"], 200)
    study.items.update(text="", box=[8, 8, 40, 40])


def _seat_people(study: Study, size: Size) -> None:
    """Those who came every day become the pilot, or hand their batches to people who take turns."""
    regulars = list(study.participants.order_by("id").values_list("id", flat=True))
    study.participants.filter(id__in=regulars[: size.pilot]).update(kind=Participant.Kind.PILOT)
    study.batches.filter(participant__in=regulars[: size.pilot]).update(day=None, calendar_set=None)
    people = Participant.objects.bulk_create(
        Participant(study=study, simulated=True, prepared=True, about={"age": "ab"[number % 2]})
        for number in range(size.people)
    )
    batches = list(study.batches.all().main().order_by("id"))
    for index, batch in enumerate(batches):
        batch.participant, batch.number = people[index % size.people], index // size.people + 1
    Batch.objects.bulk_update(batches, ["participant", "number"], 200)
    study.participants.filter(id__in=regulars[size.pilot :]).delete()
    form = study.consent_forms.latest()
    Consent.objects.bulk_create(Consent(participant=each, form=form, language="en") for each in people)
    Recruiting.objects.create(study=study, source=Source.ROSTER)
    Person.objects.bulk_create(
        Person(study=study, participant=each, source=Source.ROSTER, name=f"{n}", email=f"{n}@example.org")
        for n, each in enumerate(people)
    )
    Reminder.objects.create(participant=people[0], email="0@example.org", confirmed=True)
