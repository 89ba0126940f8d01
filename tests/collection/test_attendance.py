from datetime import UTC, datetime, timedelta

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from annotation.collection.attendance import CAUSES, Timing, days_so_far, timings, under_covered
from annotation.collection.dealing import current_batch
from annotation.collection.ending import settle
from annotation.collection.excluding import bring_back, exclude
from annotation.collection.flow import participant_flow
from annotation.collection.vote_table import load_votes
from annotation.jobs.running import run_queued
from modeling.quality.attention import REASONS
from tests.building import add_participant, build_study, label_batch, truly, vote, wrongly

PAGES = ["attendance", "people", "batches", "coverage", "flow"]


def client_as(study, role):
    user = User.objects.create_user(role)
    study.team.create(user=user, role=role)
    client = Client()
    client.force_login(user)
    return client


def addresses(study, person):
    own = reverse("person", args=[study.id, person.pseudonym])
    return [*(reverse(name, args=[study.id]) for name in PAGES), own]


def usable(study):
    return sum(study.items.values_list("usable", flat=True))


def flow(study):
    return {step.name: step.count for step in participant_flow(study)}


@pytest.mark.parametrize("name", PAGES)
def test_a_page_works_before_the_study_opens(owner, owner_client, name):
    study = build_study(owner, opened=False)
    assert owner_client.get(reverse(name, args=[study.id])).status_code == 200


def test_every_cause_of_failing_has_a_name():
    assert list(CAUSES) == list(REASONS)


def test_an_admin_sees_why_a_batch_failed_but_no_answer_or_item(study):
    person = add_participant(study)
    label_batch(person, wrongly)
    run_queued()
    admin = client_as(study, "admin")
    pages = [admin.get(address) for address in addresses(study, person)]
    assert {page.status_code for page in pages} == {200}
    assert 'aria-label="Failed AP"' in pages[1].text
    assert all("0 of 2 controls right" in pages[at].text for at in (2, 5))
    hidden = ["item-", "Exclude ", *study.questions.get().labels]
    assert [word for word in hidden for page in pages if word in page.text] == []


def test_only_an_owner_excludes_and_a_researcher_sees_no_attendance(study):
    person = add_participant(study)
    admin, researcher = client_as(study, "admin"), client_as(study, "researcher")
    address = reverse("exclusion", args=[study.id, person.pseudonym])
    assert admin.post(address, {"reason": "No"}).status_code == 403
    assert admin.get(reverse("pilot", args=[study.id])).status_code == 403
    assert {researcher.get(address).status_code for address in addresses(study, person)} == {403}


def test_a_person_of_another_study_is_not_found(owner, owner_client, study):
    stranger = add_participant(build_study(owner))
    assert owner_client.get(addresses(study, stranger)[-1]).status_code == 404


@pytest.mark.parametrize("batch_number", [[], [1]])
def test_an_exclusion_takes_the_votes_out_until_it_is_undone(study, owner_client, batch_number):
    person = add_participant(study)
    label_batch(person)
    label_batch(add_participant(study))
    run_queued()
    address = reverse("exclusion", args=[study.id, person.pseudonym, *batch_number])

    def counts():
        run_queued()
        counted = load_votes(study, study.batches.all()).votes.counted().sum()
        return usable(study), flow(study)["usable"], counted, days_so_far(study)[-1].passed

    for refused in (" ", "x" * 201):
        assert "Give a reason" in owner_client.post(address, {"reason": refused}, follow=True).text
    assert counts() == (16, 16, 16, 2)
    assert "A &lt;b&gt;bot" in owner_client.post(address, {"reason": "A <b>bot"}, follow=True).text
    assert counts() == (8, 8, 8, 1)
    owner_client.post(address, {"bring_back": ""})
    assert counts() == (16, 16, 16, 2)


def test_a_batch_stays_excluded_when_its_person_is_brought_back(study):
    person = add_participant(study)
    batch = label_batch(person)
    exclude(batch, "Interrupted")
    exclude(person, "Under age")
    assert (flow(study)["of_excluded_people"], flow(study)["batches_excluded"]) == (1, 0)
    bring_back(person)
    assert (flow(study)["of_excluded_people"], flow(study)["batches_excluded"], usable(study)) == (0, 1, 0)


def test_the_flow_agrees_with_the_results_on_an_item_answered_only_at_its_repeat(study):
    person = add_participant(study)
    batch = current_batch(person)
    repeated = batch.slots.get(role="repeat").item
    label_batch(
        person, lambda slot: None if (slot.item, slot.role) == (repeated, "ordinary") else truly(slot)
    )
    run_queued()
    counted = load_votes(study, study.batches.all()).votes.counted().sum()
    assert (flow(study)["usable"], usable(study), counted) == (8, 8, 8)
    study.items.filter(id=repeated.id).update(excluded="Blurred")
    assert (flow(study)["of_excluded_items"], flow(study)["usable"]) == (1, 7)


def test_time_per_batch_is_given_for_each_device(study):
    for device, seconds in [("phone", 100), ("phone", 300), ("laptop", 500)]:
        batch = current_batch(add_participant(study))
        study.batches.filter(id=batch.id).update(device=device)
        vote(batch, settle(batch))
        settle(batch, batch.started_at + timedelta(seconds=seconds))
    current_batch(add_participant(study))
    run_queued()
    assert timings(study) == [
        Timing("All", 3, 3, 200, 300, 400),
        Timing("Phone", 2, 2, 150, 200, 250),
        Timing("Laptop", 1, 1, 500, 500, 500),
    ]


def test_only_items_whose_day_has_come_are_under_covered(owner):
    study = build_study(owner, daily_minimum=2)
    label_batch(add_participant(study))
    assert set(under_covered(study)) == set(study.items.filter(day=1))
    label_batch(add_participant(study))
    assert not under_covered(study)


def test_query_counts_do_not_grow_with_people_or_days(owner, time_machine):
    time_machine.move_to(datetime(2027, 3, 1, 12, tzinfo=UTC))
    study, client = build_study(owner), Client()
    client.force_login(owner)
    person = add_participant(study)

    def queries(newcomers):
        for each in [person, *(add_participant(study) for _ in range(newcomers))]:
            label_batch(each, wrongly)
        run_queued()
        with CaptureQueriesContext(connection) as made:
            assert {client.get(address).status_code for address in addresses(study, person)} == {200}
        return len(made)

    few = queries(1)
    time_machine.shift(86400)
    assert queries(5) == few


def test_today_has_its_number_before_anyone_starts_and_a_missed_day_has_none(
    study, owner_client, time_machine
):
    label_batch(add_participant(study))
    time_machine.move_to(datetime.now(UTC) + timedelta(days=2))
    assert [(day.number, day.upcoming) for day in days_so_far(study)] == [(1, None), (None, None), (None, 2)]
    assert f"day 2 of {study.length}" in owner_client.get(reverse("attendance", args=[study.id])).text
    label_batch(add_participant(study))
    assert [day.number for day in days_so_far(study)] == [1, None, 2]
