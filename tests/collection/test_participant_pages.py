import re
from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from annotation.collection import screens
from annotation.collection.models import Batch, Consent, Participant
from tests.building import PAPER, build_study, label_batch, vote, wrongly


@pytest.fixture(autouse=True)
def monday_noon(time_machine):
    time_machine.move_to(datetime(2027, 3, 1, 12, tzinfo=UTC))


def link(study):
    return f"/s/{study.join_code}/"


def consent_form(client, address):
    context = client.get(address).context
    return {"consent": "yes", "version": context["form"].version, "token": context["token"]}


def join(client, study):
    return client.post(link(study), consent_form(client, link(study)), follow=True)


def heading(response):
    return re.search(r"<h1>(.*?)</h1>", response.text.split('class="unless-outdated"')[-1])[1]


def test_only_consent_stands_between_the_link_and_the_first_image(client, study):
    assert heading(client.get(link(study))) == "Before you begin"
    page = join(client, study)
    image = page.context["batch"]["slots"][0]["image"]
    assert f'<link rel="preload" as="image" href="{image}"' in page.text
    assert client.get(image)["Content-Type"] == "image/webp"
    assert Consent.objects.get().form.version == 1


def test_declining_stores_nothing(client, study):
    assert heading(client.post(link(study), {"consent": "no"})) == "You have declined"
    assert not Participant.objects.exists()


def test_a_chosen_language_outlasts_a_refusal_and_a_mistyped_code(client, owner):
    study = build_study(owner, other_languages=["es"])
    declined = client.post(link(study), {"consent": "no", "lang": "es"})
    assert f'href="{link(study)}?lang=es"' in declined.text
    form = client.get(link(study) + "code/?lang=es").text
    hidden = dict(re.findall(r'type="hidden" name="([^"]+)" value="([^"]*)"', form))
    assert heading(client.post(link(study) + "code/", hidden | {"personal": "x"})) == "Sigue con tu código"


def test_consenting_without_cookies_is_explained_in_both_languages(study):
    refused = Client(enforce_csrf_checks=True).post(link(study), {"consent": "yes"})
    assert (refused.status_code, heading(refused)) == (403, "That form has expired")
    assert "needs cookies" in refused.text
    assert "necesita cookies" in refused.text


def test_a_link_with_another_host_names_the_setting_that_allows_it(client, study):
    refused = client.get(link(study), headers={"Host": "laptop.example.org"})
    assert (refused.status_code, heading(refused)) == (400, "That request was refused")
    assert "PLURIVOX_PUBLIC_URL" in refused.text


def test_a_double_tap_on_consent_makes_one_participant(client, study):
    form = consent_form(client, link(study))
    Client().post(link(study), form)
    Client().post(link(study), form)
    assert (Participant.objects.count(), Consent.objects.count()) == (1, 1)


def test_a_token_that_the_server_did_not_sign_makes_nobody(client, study):
    client.post(link(study), {"consent": "yes", "version": 1, "token": "mine"})
    assert not Participant.objects.exists()


def test_new_terms_are_shown_as_text_and_agreed_to_again(client, study):
    join(client, study)
    study.consent_forms.create(version=2, text={"en": "<b>New</b>"})
    page = client.post(link(study), {"consent": "yes", "version": 1})
    assert heading(page) == "The terms have changed"
    assert "&lt;b&gt;New&lt;/b&gt;" in page.text
    join(client, study)
    assert Participant.objects.get().consents.count() == 2


@pytest.mark.parametrize(
    ("status", "words"),
    [
        ("draft", "This study has not opened yet"),
        ("pilot", "This study has not opened yet"),
        ("paused", "This study is paused"),
        ("closed", "This link is closed"),
    ],
)
def test_a_newcomer_is_told_why_the_study_is_shut(client, study, status, words):
    form = consent_form(client, link(study))
    study.status = status
    study.save()
    assert heading(client.post(link(study), form)) == words
    assert not Participant.objects.exists()


def test_a_team_member_is_on_a_test_run_and_is_told_so(owner_client, client, study):
    assert "Test run" in join(owner_client, study).text
    assert "Test run" not in join(client, study).text
    assert list(Participant.objects.order_by("id").values_list("kind", flat=True)) == ["test", "main"]


def test_a_test_run_with_no_items_says_so(owner, owner_client):
    assert heading(join(owner_client, build_study(owner, days=0, opened=False))) == "Nothing to label yet"


def test_nothing_in_the_page_marks_a_control_or_names_a_file(client, study):
    page = join(client, study)
    slots = page.context["batch"]["slots"]
    assert {tuple(slot) for slot in slots} == {("position", "item", "image", "size", "box")}
    assert re.findall(r"photo-\d|item-\d|\bcontrol\b|expected|repeat", page.text) == []


def test_an_image_opens_for_nobody_else(client, study):
    image = join(client, study).context["batch"]["slots"][0]["image"]
    other = Client()
    join(other, study)
    assert [Client().get(image).status_code, other.get(image).status_code] == [404, 404]


def test_a_reload_brings_only_unanswered_slots_and_the_skips_that_stand(client, study):
    before = join(client, study).context["batch"]["slots"]
    batch = Batch.objects.get()
    slots = list(batch.slots.order_by("position")[:2])
    vote(batch, slots, lambda slot: None)
    vote(batch, slots[:1], revision=1)
    after = client.get(link(study)).context["batch"]
    assert (after["slots"], after["total"], after["skipped"]) == (before[2:], 9, [before[1]["item"]])


def test_a_long_batch_takes_no_more_queries_than_a_short_one(owner, study):
    def queries(study):
        client = Client()
        join(client, study)
        with CaptureQueriesContext(connection) as captured:
            client.get(link(study))
        return len(captured)

    assert queries(build_study(owner, days=1, protocol=PAPER)) == queries(study)


def test_answers_keep_their_values_in_another_order_and_language(client, owner, monkeypatch):
    monkeypatch.setattr(screens, "answer_order", lambda row, question: [7, 0])
    page = join(client, build_study(owner, language="es"))
    assert re.findall(r'value="(\d)"[^>]* aria-keyshortcuts="(\d)">.*?<span>(.*?)</span>', page.text) == [
        ("7", "1", "Confianza/<wbr>Paz"),
        ("0", "2", "Enojo/<wbr>Desprecio"),
    ]


def test_a_label_stays_text(client, study):
    study.questions.update(labels=["<i>a</i>", "b"], translations={})
    assert re.findall(r"</kbd><span>(.*?)</span>", join(client, study).text) == [
        "&lt;i&gt;a&lt;/<wbr>i&gt;",
        "b",
    ]


def test_a_slider_in_spanish_has_its_anchors_and_numbers_that_a_browser_reads(client, owner):
    study = build_study(owner, language="es")
    anchors = {"en": ["Calm", "Excited"], "es": ["Calma", "Agitación"]}
    study.questions.create(name="arousal", kind="slider", prompt={}, anchors=anchors, maximum=1, step=0.1)
    page = join(client, study).text
    assert 'min="0.0" max="1.0" step="0.1"' in page
    assert "<span>Agitación</span>" in page


def test_home_follows_a_person_through_the_days(client, study, time_machine):
    def home():
        return client.get(link(study) + "me/")

    join(client, study)
    assert heading(home()) == "Your batch is waiting"
    label_batch(Participant.objects.get())
    assert heading(client.get(link(study), follow=True)) == "Done for today"
    assert "Tuesday, March 2, 2027" in home().text
    time_machine.shift(timedelta(days=1))
    assert heading(home()) == "A batch is ready for you"
    for change, words in [
        ({"weekdays": [0]}, "No batch today"),
        ({"status": "paused"}, "This study is paused"),
        ({"status": "closed"}, "Thank you for taking part"),
    ]:
        type(study).objects.update(**change)
        assert heading(home()) == words


def test_home_looks_the_same_whether_a_batch_passed_or_not(client, study):
    join(client, study)
    label_batch(Participant.objects.get(), wrongly)
    pages = set()
    for passed in (None, True, False):
        Batch.objects.update(passed=passed, verdict=str(passed), reason=str(passed))
        pages.add(re.sub('csrfmiddlewaretoken" value="[^"]+', "", client.get(link(study) + "me/").text))
    assert len(pages) == 1


def test_a_batch_with_too_many_skips_is_not_called_done(client, study):
    join(client, study)
    label_batch(Participant.objects.get(), lambda slot: None)
    assert heading(client.get(link(study), follow=True)) == "Your batch has ended"
