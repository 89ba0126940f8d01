import re
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest
import time_machine
from django.contrib.auth import authenticate
from django.contrib.auth.models import User
from django.urls import reverse
from django.utils import timezone

from annotation.collection.dealing import current_batch
from annotation.config.demo.staging import stage_demo
from annotation.jobs.models import Job
from annotation.jobs.running import run_queued
from annotation.results.training.runs import train_settings
from annotation.studies.lifecycle import close_study
from annotation.studies.models import Study
from modeling.errors import InputError
from tests.building import PASSWORD, add_participant, label_batch, picture_bytes
from tests.processes import Server, plurivox


def pictures(folder, count):
    folder.mkdir()
    for number in range(count):
        (folder / f"{number}.png").write_bytes(picture_bytes(number))
    return folder


@pytest.fixture
def images(db, tmp_path):
    return pictures(tmp_path / "images", 12)


def test_the_drawn_study_is_under_way_with_honest_and_careless_people(db):
    study = stage_demo().study
    assert Job.objects.filter(queue="training").delete()[0] == 1
    run_queued()
    assert (study.items.exclude(box=None).count(), study.items.controls().count()) == (280, 30)
    assert [(study.today() - day.date).days for day in study.days.all()] == [4, 3, 2, 1]
    assert not study.participants.filter(simulated=False).exists()
    assert set(study.batches.values_list("device", flat=True)) == {"phone", "laptop"}
    assert study.batches.filter(passed=True).count() > 30
    assert study.batches.filter(verdict="controls").count() > 3
    stages = study.analyses.get().summaries[0]["stages"]
    assert stages["raw"]["mean_kappa"] < stages["ap"]["mean_kappa"] < stages["re"]["mean_kappa"]
    assert train_settings(study.questions.get()).backbones.image == "facebook/dinov2-small"
    assert current_batch(add_participant(study)).slots.count() == 57


def test_only_consent_stands_before_the_first_image(images, client):
    link = reverse("enter", args=[stage_demo(images).study.join_code])
    form = client.get(link).context
    agreed = {"consent": "yes", "version": form["form"].version, "token": form["token"]}
    assert client.post(link, agreed, follow=True).templates[0].name == "participant/label.html"


def test_each_start_has_a_new_password_and_the_same_study(images):
    first, second = stage_demo(images), stage_demo(images)
    assert (first.study, second.username) == (Study.objects.get(), "demo")
    assert not authenticate(username="demo", password=first.password)
    assert authenticate(username="demo", password=second.password)


def test_it_offers_a_batch_on_any_later_day_even_after_being_closed(images):
    study, start = stage_demo(images).study, timezone.now()
    for days in range(30, 38):
        with time_machine.travel(start + timedelta(days=days)):
            close_study(study)
            study = stage_demo(images).study
            assert label_batch(add_participant(study), lambda slot: 0).date == study.today()


def test_a_real_account_called_demo_and_its_study_are_left_alone(images, study):
    person = User.objects.create_user("demo", password=PASSWORD)
    study.team.create(user=person, role="owner")
    before = Study.objects.filter(id=study.id).values().get()
    assert [stage_demo(images).username for _ in range(2)] == ["demo2", "demo2"]
    assert authenticate(username="demo", password=PASSWORD) == person
    assert Study.objects.filter(id=study.id).values().get() == before
    assert person.memberships.count() == 1
    assert train_settings(study.questions.get()).backbones.image == "google/siglip2-base-patch16-224"


def test_own_pictures_come_with_a_warning_and_a_bad_file_is_named(images):
    (images / "torn.jpg").write_bytes(b"not a picture")
    demo = stage_demo(images)
    assert demo.study.items.count() == 12
    assert "control answers and simulated votes are arbitrary" in " ".join(demo.notes)
    assert demo.notes[-1].startswith("torn.jpg: it is damaged")


def test_too_few_pictures_are_refused_and_leave_nothing(db, tmp_path):
    with pytest.raises(InputError, match="at least 12 different pictures, and found 3"):
        stage_demo(pictures(tmp_path / "few", 3))
    assert not Study.objects.exists()
    assert not User.objects.exists()


@pytest.mark.processes
def test_a_missing_folder_is_refused_in_words(tmp_path):
    done = plurivox("demo", "--images", tmp_path / "absent", home=tmp_path)
    assert (done.returncode, done.stderr) == (1, f"plurivox demo: {tmp_path / 'absent'} is not a folder.\n")


@pytest.mark.processes
def test_with_no_weights_the_link_works_and_the_queue_brings_results_and_a_reason(tmp_path):
    def stored(query):
        with closing(sqlite3.connect(tmp_path / "home" / "plurivox.sqlite3")) as database:
            return database.execute(query).fetchone()

    folder, offline = (
        pictures(tmp_path / "images", 12),
        {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hub")},
    )
    with Server("demo", "--images", folder, home=tmp_path / "home", env=offline) as server:
        link = server.wait_for_output(r"Participant link: (\S+)")[1]
        assert server.status(link.removeprefix(server.url)) == 200
        server.wait_for_output(r"as demo with password \w{16}")
        server.wait_for(lambda: stored("SELECT id FROM results_analysis"))
        failed = server.wait_for(lambda: stored("SELECT message FROM jobs_job WHERE status = 'failed'"))
        assert re.match("The weights of facebook/dinov2-small could not be fetched", failed[0])
        assert "Traceback" not in server.output
