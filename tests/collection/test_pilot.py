from collections import Counter
from datetime import timedelta

import pytest
from django.test import Client
from django.urls import reverse

from annotation.collection.dealing import current_batch
from annotation.collection.excluding import exclude
from annotation.collection.pilot import (
    accept,
    agreed_answer,
    end_pilot,
    must_agree,
    progress,
    proposals,
    start_pilot,
    suggested,
)
from annotation.collection.templatetags.attendance import breakable
from annotation.studies.lifecycle import open_study
from annotation.studies.models import Question, Study
from modeling.errors import InputError
from tests.building import PAPER, add_participant, label_batch, truly, vote, wrongly
from tests.collection.texts import text_study


@pytest.fixture
def piloted(owner):
    study = text_study(owner, 20, 0)
    start_pilot(study)
    return study


def label_everything(study, answer=truly):
    person = add_participant(study, "pilot")
    while current_batch(person):
        label_batch(person, answer)
    return person


def except_on(names, answer=wrongly):
    return lambda slot: answer(slot) if slot.item.name in names else truly(slot)


def names(study, proposed):
    return [study.items.get(id=each.item_id).name for each in proposed]


@pytest.mark.parametrize(("items", "sizes"), [(20, [8, 8, 4]), (3, [3]), (9, [8, 1])])
def test_an_annotator_gets_every_item_once_in_batches(owner, items, sizes):
    study = text_study(owner, items, 0)
    start_pilot(study)
    person = label_everything(study)
    batches = person.batches.order_by("number")
    assert [(batch.slots.count(), batch.finished) for batch in batches] == [(size, True) for size in sizes]
    assert len(set(batches.values_list("slots__item"))) == items
    assert progress(study) == [(person, items)]


def test_annotators_go_through_the_items_together(piloted):
    first, second = (current_batch(add_participant(piloted, "pilot")) for _ in range(2))
    assert set(first.slots.values_list("item")) == set(second.slots.values_list("item"))


def test_a_half_done_batch_waits_for_as_long_as_the_pilot_runs(piloted, time_machine):
    person = add_participant(piloted, "pilot")
    batch = current_batch(person)
    vote(batch, batch.slots.all()[:3])
    time_machine.move_to(batch.expires_at + timedelta(days=9))
    assert (current_batch(person), progress(piloted)) == (batch, [(person, 3)])
    end_pilot(piloted)
    assert current_batch(person) is None
    start_pilot(piloted)
    assert current_batch(person) == batch


def test_a_pilot_needs_items_and_a_study_that_has_not_opened(owner, study):
    with pytest.raises(InputError, match="at least one item"):
        start_pilot(text_study(owner, 0, 0))
    with pytest.raises(InputError, match="has opened"):
        start_pilot(study)
    end_pilot(study)
    assert Study.objects.get(id=study.id).status == "open"


def test_four_of_five_are_proposed_after_the_unanimous_and_three_are_not(piloted):
    for _ in range(3):
        label_everything(piloted)
    assert proposals(piloted) == []
    label_everything(piloted, except_on({"item-1"}, lambda slot: None))
    dissenter = label_everything(piloted, except_on({"item-0", "item-1"}))
    proposed = proposals(piloted)
    assert names(piloted, proposed) == [f"item-{n}" for n in [*range(2, 20), 0]]
    last = proposed[-1]
    assert (last.expected, last.votes, last.agree, last.people) == (
        {"emotion": 0},
        {"emotion": {0: 4, 1: 1}},
        4,
        5,
    )
    exclude(dissenter, "Did not read the instructions")
    assert {(each.agree, each.people) for each in proposals(piloted)} == {(4, 4)}


@pytest.mark.parametrize(("people", "needed"), [(3, 4), (5, 4), (6, 5), (7, 6), (10, 8)])
def test_more_people_need_the_same_share_to_agree(people, needed):
    assert must_agree(Study(), people) == needed


@pytest.mark.parametrize(
    ("kind", "tolerance", "values", "answer", "agree"),
    [
        ("choice", 1, [2, 2, 3, 2, 1], 2, 3),
        ("scale", 0, [2, 2, 3, 2, 1], 2, 3),
        ("scale", 1, [2, 2, 4, 2, 6], 3, 4),
        ("scale", 0.5, [2, 2, 3], 2, 2),
        ("slider", 10, [40, 41, 42, 60, 90], 50, 4),
        ("slider", 10, [48, 50, 53, 10, 51], 50, 4),
        ("slider", 0.15, [0.1, 0.4], 0.25, 2),
    ],
)
def test_the_agreed_answer_is_within_tolerance_of_the_most_votes(kind, tolerance, values, answer, agree):
    assert agreed_answer(Question(kind=kind, tolerance=tolerance), values) == (answer, agree)


@pytest.mark.parametrize("values", [[], [1, 1, 5, 5]])
def test_no_votes_or_two_equal_camps_agree_on_nothing(values):
    assert agreed_answer(Question(kind="choice"), values)[1] == 0


def test_the_needed_number_is_suggested_across_answers_counting_present_controls(owner):
    study = text_study(owner, 32, 3, pilot_size=1, pilot_agree=1)
    start_pilot(study)
    label_everything(study, lambda slot: max(0, truly(slot) - 4))
    proposed = proposals(study)
    ticked = suggested(study, proposed)
    # Eight are needed, and the three that it has are one each of answers 0, 1 and 2.
    assert Counter(each.expected["emotion"] for each in proposed if each.item_id in ticked) == {
        0: 1,
        1: 1,
        2: 1,
        3: 2,
    }


def test_a_proposal_whose_answer_changed_is_refused_with_the_rest(piloted):
    for _ in range(4):
        label_everything(piloted)
    first, second = proposals(piloted)[:2]
    with pytest.raises(InputError, match="changed"):
        accept(piloted, [first.key, f"{second.item_id}:7"])
    assert not piloted.items.controls().exists()


def test_from_the_page_to_a_main_study_without_the_pilots_people(owner, owner_client):
    study = text_study(owner, 24, 0, pilot_size=1, pilot_agree=1)
    page, change = (reverse(name, args=[study.id]) for name in ("pilot", "pilot-change"))
    assert study.pilot_code not in owner_client.get(page).text
    assert study.pilot_code in owner_client.post(change, {"change": "start"}, follow=True).text
    assert owner_client.get(reverse("pilot-qr-code", args=[study.id]))["Content-Type"] == "image/svg+xml"
    person = label_everything(study)
    shown = owner_client.get(page)
    keys = [each.key for each in shown.context["page"][:6]]
    assert shown.text.count(" checked") == 6
    assert "Tick the items" in owner_client.post(change, {"change": "accept"}, follow=True).text
    accepted = owner_client.post(change, {"change": "accept", "accept": keys}, follow=True)
    assert "6 items are controls now" in accepted.text
    assert dict(study.items.controls().values_list("name", "expected")) == {
        f"item-{n}": {"emotion": n} for n in range(6)
    }
    owner_client.post(change, {"change": "end"})
    open_study(study)

    visitor = Client()
    visitor.cookies[f"plurivox-{study.id}"] = person.token
    assert visitor.get(reverse("enter", args=[study.join_code]), follow=True).status_code == 200
    assert person.batches.count() == 3
    assert not study.days.exists()
    assert set(study.items.values_list("usable", flat=True)) == {0}


@pytest.mark.parametrize("dealing", ["calendar", "balanced"])
def test_the_controls_of_a_batch_all_have_different_answers(owner, dealing):
    study = text_study(owner, 560, 70, protocol=PAPER, dealing=dealing)
    open_study(study)
    planned = study.items.filter(reserved=True).values_list("day", "expected__emotion")
    assert (len(planned), len(set(planned))) == (60, 60)
    for _ in range(4):
        controls = current_batch(add_participant(study)).slots.filter(role="control")
        assert len({slot.item.expected["emotion"] for slot in controls}) == 6


def test_a_label_may_wrap_after_its_slash_and_stays_text():
    assert breakable("Joy/<b>") == "Joy/<wbr>&lt;b&gt;"
