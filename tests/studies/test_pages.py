from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from annotation.collection.dealing import current_batch
from annotation.collection.judging import judge_again
from annotation.jobs.models import Job
from annotation.jobs.queue import enqueue, jobs_of
from annotation.jobs.running import run_queued
from annotation.studies.editing import discard_if_unused
from annotation.studies.importing.uploads import add_files, start_import
from annotation.studies.media import media_path
from annotation.studies.models import Study
from annotation.studies.presets import PRESETS, create_study
from tests.access.conftest import audit_log
from tests.building import add_participant, build_study, label_batch, picture_bytes


def url(name, study, *parts):
    return reverse(name, args=[study.id, *parts])


def submit(client, address, **changes):
    """Post a page's form as it stands, with these changes. Returns its errors."""
    form = client.get(address).context["form"]
    values = {field.name: field.value() for field in form} | changes
    response = client.post(address, {name: value for name, value in values.items() if value is not None})
    if response.status_code == 302:
        return ""
    return " ".join(error for errors in response.context["form"].errors.values() for error in errors)


@pytest.fixture
def draft(owner):
    return build_study(owner, opened=False)


def test_a_new_study_has_the_papers_protocol(owner_client):
    assert submit(owner_client, reverse("new-study"), name="Faces", language="en") == ""
    study = Study.objects.get()
    assert (study.batch_size, study.controls, study.controls_to_pass, study.repeat_gap) == (56, 6, 5, 15)
    assert len(study.questions.get().labels) == 8


def test_files_sent_in_parts_become_items(owner_client, draft):
    address = owner_client.post(url("add-items", draft)).json()["url"]
    for name, number in (("x/a.png", 901), ("y/a.png", 902)):
        owner_client.post(address, {"path": name, "file": SimpleUploadedFile("a.png", picture_bytes(number))})
    table = SimpleUploadedFile("t.csv", b"image,expected\ny/a.png,Joy\n")
    assert owner_client.post(address, {"table": table, "last": ""}).json() == {}
    run_queued()
    assert "2 items added" in owner_client.get(address).text
    assert draft.items.get(name="y/a.png").expected == {"emotion": 4}


def test_a_study_short_of_controls_says_so_and_stays_shut(owner_client, draft):
    draft.items.filter(name="item-0").update(expected=None)
    page = owner_client.post(url("status", draft), {"change": "open"}, follow=True)
    assert "so 6 are needed. The study has 5." in page.text
    assert Study.objects.get().status == "draft"


def test_numbers_that_contradict_each_other_are_refused(owner_client, draft):
    assert (
        submit(owner_client, url("settings", draft), controls_to_pass=3)
        == "Nobody can get 3 of 2 controls right."
    )


def test_a_smaller_batch_plans_more_days(owner_client, study):
    assert submit(owner_client, url("settings", study), batch_size=4, controls=1, controls_to_pass=1) == ""
    assert Study.objects.get().planned_days == 6


def test_the_batch_cannot_change_once_one_is_dealt(owner_client, study):
    current_batch(add_participant(study))
    assert "cannot change" in submit(owner_client, url("settings", study), batch_size=9)
    assert submit(owner_client, url("settings", study), daily_minimum=3) == ""
    assert Study.objects.values_list("batch_size", "daily_minimum").get() == (8, 3)


def test_expected_answers_follow_their_labels(owner_client, draft):
    question = draft.questions.get()
    labels = "\n".join(reversed(question.labels[1:]))
    address = url("question", draft, question.id)
    assert submit(owner_client, address, name="mood", labels_en=labels, labels_es="") == ""
    assert list(draft.items.order_by("id").values_list("expected", flat=True)[:2]) == [None, {"mood": 6}]


def test_labels_cannot_change_once_people_have_been_asked(owner_client, study):
    current_batch(add_participant(study))
    question = study.questions.get()
    address = url("question", study, question.id)
    assert "cannot" not in submit(owner_client, address)
    assert "none can be added or changed" in submit(
        owner_client, address, labels_en="\n".join(question.labels[::-1])
    )
    assert study.questions.get().translations == question.translations


def test_only_a_changed_consent_text_is_a_new_version(owner_client, study):
    submit(owner_client, url("texts", study), instructions_en="Look closely.")
    assert study.consent_forms.latest().version == 1
    submit(owner_client, url("texts", study), consent_en="New terms.")
    assert study.consent_forms.latest().version == 2


def test_an_expected_answer_makes_a_control(owner_client, draft):
    item, question = draft.items.get(name="item-20"), draft.questions.get()
    assert submit(owner_client, url("item", draft, item.id), **{f"expected_{question.id}": 0}) == ""
    assert draft.items.get(id=item.id).expected == {"emotion": 0}


def test_an_item_that_people_have_seen_cannot_be_deleted(owner_client, study):
    item = current_batch(add_participant(study)).slots.first().item
    assert "cannot be deleted" in submit(owner_client, url("item", study, item.id), delete="")
    assert study.items.count() == 24


def test_a_deleted_item_takes_its_file_unless_another_study_or_an_upload_may_need_it(
    owner, owner_client, draft
):
    own, shared, uploaded = draft.items.order_by("id")[:3]
    create_study(owner, "Other").media.create(file="same.png", key=shared.image.key)
    waiting = draft.media.create(file="for-a-later-table.png", key=shared.image.key)
    paths = [media_path(item.image.key) for item in (own, shared, uploaded)]
    for item in (own, shared, uploaded):
        assert submit(owner_client, url("item", draft, item.id), delete="") == ""
    assert all(map(default_storage.exists, paths))
    for item in (own, shared):
        discard_if_unused(None, item.image.key)
    upload = draft.uploads.create()
    add_files(upload, [("again.png", SimpleUploadedFile("again.png", picture_bytes(2)))])
    start_import(upload)
    assert jobs_of(discard_if_unused, None).delete()[0] == 3
    discard_if_unused(None, uploaded.image.key)
    assert jobs_of(discard_if_unused, None).get().arguments == {"key": uploaded.image.key}
    assert [default_storage.exists(path) for path in paths] == [False, True, True]
    assert list(draft.media.filter(image_items=None)) == [waiting]
    assert audit_log(draft) == [("owner", f"Deleted the item “item-{number}”") for number in range(3)]


def test_a_deleted_question_is_logged_under_the_name_that_it_had(owner_client, draft):
    about = draft.about_questions.create(
        name="age", prompt={"en": "Age?"}, labels=["a", "b"], translations={"en": ["a", "b"]}
    )
    for page, question in (("about-question", about), ("question", draft.questions.get())):
        assert submit(owner_client, url(page, draft, question.id), name="typed", delete="") == ""
    assert audit_log(draft) == [("owner", f"Deleted the question “{name}”") for name in ("age", "emotion")]
    assert (draft.questions.count(), draft.about_questions.count()) == (0, 0)


def test_the_jobs_page_offers_a_failure_until_it_is_tried_again(owner_client, draft, time_machine):
    failed = enqueue(judge_again, study_id=draft.id)
    Job.objects.filter(id=failed.id).update(status=Job.Status.FAILED)
    page = owner_client.get(url("jobs", draft)).context
    assert (list(page["failures"]), page["stalled"]) == ([failed], False)
    owner_client.post(url("jobs", draft), {"retry": failed.id})
    time_machine.move_to(timezone.now() + timedelta(minutes=1))
    page = owner_client.get(url("jobs", draft)).context
    assert (list(page["failures"]), page["stalled"]) == ([], True)


def test_the_last_owner_cannot_leave(owner_client, study):
    owner_client.post(url("team", study), {"remove": study.team.get().id})
    assert submit(owner_client, url("team", study), user="owner", role="admin").startswith(
        "A study needs an owner"
    )
    assert study.team.get().role == "owner"


@pytest.mark.parametrize(
    ("role", "statuses"),
    [(None, [404] * 4), ("admin", [200, 403, 200, 403]), ("researcher", [200, 403, 403, 200])],
)
def test_a_role_opens_only_its_own_pages(client, outsider, study, role, statuses):
    if role:
        study.team.create(user=outsider, role=role)
    client.force_login(outsider)
    addresses = [url(name, study) for name in ("overview", "settings", "attendance")]
    addresses.append(url("media", study, study.media.first().key))
    assert [client.get(address).status_code for address in addresses] == statuses


@pytest.mark.parametrize("name", ["overview", "items", "attendance"])
def test_queries_do_not_grow_with_the_study(owner, owner_client, name):
    counts = []
    for size in (1, 5):
        study = build_study(owner, days=size)
        for _ in range(size):
            label_batch(add_participant(study))
        with CaptureQueriesContext(connection) as queries:
            assert owner_client.get(url(name, study)).status_code == 200
        counts.append(len(queries))
    assert counts[0] == counts[1]


@pytest.mark.parametrize("preset", PRESETS)
def test_a_presets_questions_pass_their_own_form_unchanged(owner, owner_client, preset):
    study = create_study(owner, "Faces", preset)
    before = list(study.questions.values())
    for question in before:
        lines = {
            f"{field}_{language}": "\n".join(texts)
            for field, stored in (("labels", "translations"), ("anchors", "anchors"))
            for language, texts in question[stored].items()
        }
        assert submit(owner_client, url("question", study, question["id"]), **lines) == ""
    assert list(study.questions.values()) == before


def test_an_answered_question_about_participants_can_only_gain_a_translation(owner_client, study):
    wording = {"name": "hand", "prompt_en": "Which hand?", "labels_en": "Left\nRight"}
    assert submit(owner_client, url("new-about-question", study), **wording) == ""
    study.participants.create(about={"hand": "Left"})
    address = url("about-question", study, study.about_questions.get().id)
    assert "can only gain a translation" in submit(owner_client, address, labels_en="Right\nLeft")
    assert submit(owner_client, address, labels_es="Izquierda\nDerecha") == ""
