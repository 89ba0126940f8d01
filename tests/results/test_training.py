import shutil
import subprocess
import sys
from datetime import timedelta
from functools import partial

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from annotation.collection.joining import withdraw
from annotation.jobs import sweeping
from annotation.jobs.models import Job
from annotation.jobs.queue import Run, jobs_of, latest_job
from annotation.jobs.running import run_queued
from annotation.results.models import TrainingRun
from annotation.results.training import (
    cancel_training,
    material,
    request_prediction,
    request_training,
    retrain_where_due,
    runs,
)
from annotation.results.training.runs import train_models
from modeling.learning import fitting, run
from modeling.learning.prediction import open_model
from modeling.learning.settings import TrainSettings
from tests.building import SHORT, build_study, picture_bytes, truly, wrongly
from tests.learning.conftest import backbone, narrow_networks  # noqa: F401
from tests.processes import PLURIVOX, Process, environment
from tests.results.conftest import add_slider, dissenting, label


@pytest.fixture
def trainable(owner, settings, backbone, narrow_networks, monkeypatch):  # noqa: F811
    monkeypatch.setattr(runs, "TrainSettings", partial(TrainSettings, max_epochs=1))
    settings.BACKBONE = backbone
    return build_study(owner, days=1, protocol=SHORT | {"batch_size": 16})


def train_now(client, study):
    url = reverse("models", args=[study.id])
    client.post(url)
    run_queued()
    return client.get(url)


def is_due():
    queued = Job.objects.filter(queue="training", status="queued")
    retrain_where_due(Run(0))
    return queued.delete()[0] == 1


def let_hours_pass(study, hours):
    for rows in (study.training_runs, Job.objects):
        rows.update(created_at=F("created_at") - timedelta(hours=hours))


def test_it_learns_from_votes_after_ap_and_before_re(trainable, owner_client):
    *passed, failed = label(trainable, truly, truly, truly, dissenting, wrongly)
    text = train_now(owner_client, trainable).text
    text += owner_client.get(reverse("models", args=[trainable.id]), {"section": "annotators"}).text
    model = trainable.training_runs.get()
    assert (model.number, model.metrics["votes"], model.weights.size > 0) == (1, 4 * 16, True)
    assert latest_job(train_models, trainable.id).queue == "training"
    assert all(batch.participant.pseudonym in text for batch in passed)
    assert failed.participant.pseudonym not in text
    for scores in (model.metrics, model.metrics["aggregate"]):
        baseline = f"Guessing the commonest label gets {scores['baseline_accuracy']:.1%}"
        assert f'<dd>{scores["accuracy"]:.1%}</dd><dd class="quiet">{baseline}' in text


def versions(study):
    return [(each.number, each.state, each.in_use, bool(each.weights)) for each in study.training_runs.all()]


def during_training(monkeypatch, act):
    """Call `act` once, when the networks start."""
    fit, todo = fitting.fit, [act]
    monkeypatch.setattr(fitting, "fit", lambda *given: (todo and todo.pop()(), fit(*given))[1])


@pytest.mark.parametrize(("margin", "promoted"), [(0.0, True), (1e-6, False)])
def test_a_version_is_used_only_if_it_does_as_well_on_items_new_to_both(
    trainable, owner_client, monkeypatch, margin, promoted
):
    label(trainable, truly, truly)
    train_now(owner_client, trainable)
    first = trainable.training_runs.get()

    def train(votes, items, *given, **named):
        metrics = run.train(votes, items, *given, **named)
        tested = {item.name for item in items if item.split == "test"}
        assert len(tested) == 4 and tested.isdisjoint(first.learnt)
        return metrics | {"log_loss": metrics["predictors"]["rival"]["log_loss"]["value"] + margin}

    monkeypatch.setattr(runs, "train", train)
    label(trainable, truly)
    train_now(owner_client, trainable)
    assert versions(trainable) == [(1, "ready", not promoted, not promoted), (2, "ready", promoted, True)]
    assert "nothing was trained" in train_now(owner_client, trainable).text
    owner_client.post(reverse("model-use", args=[trainable.id, trainable.training_runs.last().id]))
    assert trainable.training_runs.get(in_use=True).number == 2


def test_the_rival_is_scored_as_it_scored_itself(trainable, owner_client, monkeypatch):
    label(trainable, truly, dissenting)
    train_now(owner_client, trainable)
    monkeypatch.setattr(runs, "TrainSettings", partial(TrainSettings, max_epochs=1, seed=1))
    train_now(owner_client, trainable)
    first, second = (each.metrics for each in trainable.training_runs.all())
    assert second["predictors"]["rival"]["log_loss"]["value"] == pytest.approx(first["log_loss"])


def test_features_are_shared_out_once_and_kept_in_storage(trainable, owner_client, monkeypatch):
    monkeypatch.setattr(material, "ITEMS_A_JOB", 6)
    shutil.rmtree(default_storage.path("features"), ignore_errors=True)
    parts = jobs_of(material.embed_items, trainable.id).order_by("id")
    for _ in range(2):
        label(trainable, truly)
        train_now(owner_client, trainable)
        assert [(len(part.arguments["ids"]), part.queue, part.status) for part in parts.all()] == [
            (size, "training", "done") for size in (6, 6, 4)
        ]


def test_a_run_shows_its_curves_and_can_be_cancelled(trainable, owner_client, monkeypatch):
    url, pages = reverse("models", args=[trainable.id]), []
    label(trainable, truly)
    during_training(
        monkeypatch, lambda: pages.extend([owner_client.get(url), owner_client.post(url, {"cancel": ""})])
    )
    assert "The last training was cancelled" in train_now(owner_client, trainable).text
    assert "Validation loss" in pages[0].text
    assert (versions(trainable), is_due()) == ([], False)
    assert not TrainingRun(question=trainable.questions.get()).checkpoints.exists()


def test_cancelling_a_queued_run_trains_nothing(trainable):
    label(trainable, truly)
    request_training(trainable)
    cancel_training(trainable)
    run_queued()
    assert versions(trainable) == []


STALL_AT_THIRD_TRIAL = """
import functools, itertools, time
from annotation.jobs.running import run_queued
from annotation.results.training import runs
from modeling.learning import fitting, network
runs.TrainSettings = functools.partial(runs.TrainSettings, max_epochs=1)
network.LAYERS["multi-task"] = ((128, 64), (64, 32, 32))
fit, trials = fitting.fit, itertools.count(1)
def stalling(*given):
    if next(trials) == 3:
        print("stalled", flush=True)
        time.sleep(600)
    return fit(*given)
fitting.fit = stalling
run_queued()
"""


@pytest.mark.processes
@pytest.mark.django_db(transaction=True)
def test_a_killed_run_goes_on_from_its_checkpoint_with_its_own_votes(
    trainable,
    live_env,
    settings,
    monkeypatch,
):
    label(trainable, truly, truly)
    job, env = request_training(trainable), live_env | {"PLURIVOX_BACKBONE": settings.BACKBONE}
    with Process(
        PLURIVOX, "shell", "-c", f"exec({STALL_AT_THIRD_TRIAL!r}, {{}})", home=settings.HOME, env=env
    ) as worker:
        worker.wait_for_output("stalled")
        worker.kill()
    label(trainable, truly)
    assert versions(trainable) == [(1, "training", False, False)]

    Job.objects.filter(id=job.id).update(heartbeat_at=timezone.now() - sweeping.STALE_AFTER)
    monkeypatch.setattr(sweeping, "HEARTBEAT_SECONDS", 0)
    sweeping.requeue_stale()
    fit, trials = fitting.fit, []
    monkeypatch.setattr(fitting, "fit", lambda *given: trials.append(given) or fit(*given))
    run_queued()
    model = trainable.training_runs.get()
    assert (len(trials), model.number, model.in_use, model.metrics["votes"]) == (2, 1, True, 2 * 16)
    assert not model.checkpoints.exists()


def test_a_withdrawal_retires_the_models_of_that_person(
    trainable, owner_client, django_capture_on_commit_callbacks
):
    leaver, stayer = (batch.participant for batch in label(trainable, truly, truly))
    train_now(owner_client, trainable)
    request_prediction(trainable, item="item-3")
    run_queued()
    weights = trainable.training_runs.get().weights.name
    with django_capture_on_commit_callbacks(execute=True):
        withdraw(leaver)
    assert versions(trainable) == [(1, "retired", False, False)]
    assert not default_storage.exists(weights) and not trainable.predictions.exists()
    kept = str([*TrainingRun.objects.values(), *Job.objects.values()])
    assert leaver.pseudonym not in kept and stayer.pseudonym in kept
    for section in ("scores", "annotators", "training"):
        assert (
            "has withdrawn"
            in owner_client.get(reverse("models", args=[trainable.id]), {"section": section}).text
        )
    run_queued()
    assert versions(trainable)[1] == (2, "ready", True, True)


def test_a_withdrawal_during_a_run_starts_it_again_without_them(trainable, owner_client, monkeypatch):
    leaver, stayer = (batch.participant for batch in label(trainable, truly, truly))
    during_training(monkeypatch, lambda: withdraw(leaver))
    train_now(owner_client, trainable)
    assert open_model(trainable.training_runs.get().weights.path).annotators == (stayer.pseudonym,)


def test_an_item_and_an_upload_are_predicted_by_a_job(trainable, owner_client):
    url = reverse("predict", args=[trainable.id])
    assert "No model is in use" in owner_client.post(url, {"item": "item-3"}).text
    (batch,) = label(trainable, truly)
    train_now(owner_client, trainable)
    for asked in ({"item": "item-3"}, {"upload": SimpleUploadedFile("<b>.PNG", picture_bytes(3))}):
        page = owner_client.post(url, asked).url
        assert "waiting to start" in owner_client.get(page).text
        run_queued()
        result, text = trainable.predictions.latest("id").result, owner_client.get(page).text
        assert sum(result["shares"].values()) == pytest.approx(1)
        assert f"<dd>{result['aggregate']}</dd>" in text and batch.participant.pseudonym in text
    for asked, message in [
        ({}, "Give either an item"),
        ({"item": "nobody"}, "has no item called"),
        ({"text": "a" * 5001}, "longer than 5,000"),
        ({"upload": SimpleUploadedFile("a.pdf", b"x")}, "must be a picture"),
        ({"upload": SimpleUploadedFile("a.png", b"x")}, "cannot be read"),
        ({"upload": SimpleUploadedFile("a.wav", b"x")}, "cannot be read"),
        ({"text": "words"}, "has no image for the model to read"),
    ]:
        response = owner_client.post(url, asked)
        run_queued()
        assert message in (owner_client.get(response.url) if response.status_code == 302 else response).text


def test_the_model_and_its_report_download_for_the_team_alone(
    trainable, owner_client, client, outsider, tmp_path
):
    label(trainable, truly)
    train_now(owner_client, trainable)
    model, asked = trainable.training_runs.get(), request_prediction(trainable, item="item-3")
    urls = [reverse(f"model-{name}", args=[trainable.id, model.id]) for name in ("weights", "report")]
    (tmp_path / "got").write_bytes(owner_client.get(urls[0]).getvalue())
    assert open_model(tmp_path / "got").settings.as_json() == model.settings
    assert "data:image/jpeg" in owner_client.get(urls[1]).text
    client.force_login(outsider)
    urls.append(reverse("prediction", args=[trainable.id, asked.id]))
    assert [client.get(url).status_code for url in urls] == [404] * 3


def test_the_page_asks_as_many_queries_for_more_versions_and_people(trainable, owner_client):
    counts = []
    for people in (1, 3):
        label(trainable, *[truly] * people)
        train_now(owner_client, trainable)
        with CaptureQueriesContext(connection) as queries:
            for section in ("scores", "annotators", "examples", "training"):
                owner_client.get(reverse("models", args=[trainable.id]), {"section": section})
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_the_schedule_waits_for_its_hours_and_for_usable_votes(trainable):
    assert not is_due()
    label(trainable, truly)
    assert is_due()
    request_training(trainable)
    run_queued()
    let_hours_pass(trainable, 25)
    label(trainable, wrongly)
    assert not is_due()
    label(trainable, truly)
    assert is_due()
    for hours in (26, 0):
        trainable.retrain_hours = hours
        trainable.save()
        assert not is_due()


def test_too_little_data_is_a_sentence_and_is_tried_again_after_an_hour(study, owner_client):
    assert "No batch has passed its checks yet" in train_now(owner_client, study).text
    label(study, truly)
    assert "at least 12 different items" in train_now(owner_client, study).text
    assert not is_due()
    let_hours_pass(study, 1)
    assert is_due()


def test_no_torch_is_a_sentence(labelled, owner_client, monkeypatch):
    monkeypatch.setattr(run, "find_spec", lambda name: None)
    assert "Training needs torch" in train_now(owner_client, labelled).text


def test_no_weights_is_a_sentence(trainable, owner_client, settings, tmp_path):
    settings.BACKBONE = str(tmp_path)
    label(trainable, truly)
    assert "has no config.json" in train_now(owner_client, trainable).text


def test_a_question_that_cannot_be_learnt_leaves_the_other_its_model(trainable, owner_client):
    add_slider(trainable)
    label(trainable, lambda slot: [truly(slot), 20])
    assert "arousal: Every vote has the same label" in train_now(owner_client, trainable).text
    label(trainable, lambda slot: [truly(slot), 80])
    train_now(owner_client, trainable)
    models = trainable.training_runs.order_by("id").values_list("question__name", "number")
    assert list(models) == [("emotion", 1), ("emotion", 2), ("arousal", 1)]


def test_boxes_are_scaled_to_the_stored_copy_and_share_their_photo(study):
    study.media.update(width=640, height=480)
    study.items.update(image=study.media.first(), box=[100, 50, 300, 400])
    with material.fetched(study.items.with_media()) as items:
        assert [item.box for item in items] == [pytest.approx((10, 5, 30, 40))] * 24
        assert len({item.image for item in items}) == 1


def test_the_web_process_does_not_import_torch(tmp_path):
    code = (
        "import sys, annotation.config.wsgi, annotation.config.urls, annotation.results.training;"
        "sys.exit('torch' in sys.modules)"
    )
    env = environment(tmp_path, {"DJANGO_SETTINGS_MODULE": "annotation.config.settings"})
    subprocess.run([sys.executable, "-c", code], env=env, check=True)
