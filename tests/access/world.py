"""A study that has one of everything."""

from functools import partial
from types import SimpleNamespace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.collection.imports import drafts
from annotation.collection.recruiting.models import Reminder
from annotation.jobs.queue import enqueue
from annotation.jobs.running import run_queued
from annotation.results.analyses import analysis_settings
from annotation.results.exports import request_export
from annotation.results.kept import keep_analysis
from annotation.results.training import request_prediction, request_training, runs
from annotation.studies.importing.uploads import add_files
from modeling.learning.settings import TrainSettings
from tests.building import SHORT, build_study, picture_bytes, truly
from tests.learning.conftest import backbone, narrow_networks  # noqa: F401
from tests.results.conftest import dissenting, label

IDENTITY = {"name": "Roster Name", "email": "rostered@example.org", "outside_id": "STUDENT-77"}


@pytest.fixture
def world(owner, settings, tmp_path, backbone, narrow_networks, monkeypatch):  # noqa: F811
    monkeypatch.setattr(runs, "TrainSettings", partial(TrainSettings, max_epochs=1))
    settings.BACKBONE, settings.MEDIA_ROOT = backbone, tmp_path / "files"
    settings.SENDS_EMAIL = True
    study = build_study(owner, days=2, protocol=SHORT | {"batch_size": 16})
    participant = label(study, truly, truly, truly, dissenting)[0].participant
    keep_analysis(study, "Kept", analysis_settings(study))
    job = request_export(study, owner)
    request_training(study)
    run_queued()
    request_prediction(study, item="item-5")
    run_queued()
    add_files(study.uploads.create(), [("new.png", SimpleUploadedFile("new.png", picture_bytes(999)))])
    enqueue(drafts.preview, user_id=owner.id, draft={"code": "x", "names": [], "key": False}, options={})
    study.persons.create(source="roster", participant=participant, **IDENTITY)
    study.about_questions.create(name="age", prompt={"en": "Age?"}, labels=["a", "b"], translations={})
    reminder = Reminder.objects.create(participant=participant, email="remind@example.org", confirmed=True)
    return SimpleNamespace(study=study, participant=participant, reminder=reminder, job=job)
