"""Reminders, and the alert when a day is short."""

from datetime import UTC, datetime, timedelta

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import translation

from annotation.collection.joining import withdraw
from annotation.collection.recruiting.alerts import send_alerts
from annotation.collection.recruiting.models import Reminder
from annotation.collection.recruiting.reminders import send_reminders
from annotation.jobs.models import Job
from annotation.jobs.queue import enqueue
from annotation.jobs.running import run_queued
from annotation.studies.models import Study
from tests.building import PASSWORD, add_participant, label_batch
from tests.recruiting.visiting import arrive, home, links_in, page, team_page, who

DAY = timedelta(days=1)


def scheduler_runs():
    for _ in range(2):
        enqueue(send_reminders)
        enqueue(send_alerts)
        run_queued()


def change(study, **fields):
    Study.objects.filter(id=study.id).update(**fields)


def ask(browser, study, address="one@example.org"):
    response = browser.post(page("reminders", study), {"email": address})
    run_queued()
    return response


@pytest.fixture
def subscriber(study, email, clock):
    """Did the first day's batch and confirmed their address. It is now noon on the second day."""
    browser, participant = arrive(study)
    label_batch(participant)
    ask(browser, study)
    Client(enforce_csrf_checks=True).post(links_in(email.pop())[0])
    scheduler_runs()
    assert email == []
    clock.shift(DAY)
    return participant


def test_a_scanner_that_opens_the_confirmation_starts_no_reminders(study, email, clock):
    ask(arrive(study)[0], study)
    Client().get(links_in(email[0])[0])
    scheduler_runs()
    assert [message.subject for message in email] == ["Confirm your reminders for “Faces”"]
    clock.shift(4 * DAY)
    scheduler_runs()
    assert Reminder.objects.count() == 0


def test_one_reminder_comes_each_day_and_its_link_is_the_same_participant(study, subscriber, email, clock):
    scheduler_runs()
    assert [message.to for message in email] == [["one@example.org"]]
    mail_app = Client()
    mail_app.get(links_in(email[0])[0])
    assert who(mail_app, study) == subscriber
    clock.shift(DAY)
    scheduler_runs()
    assert len(email) == 2


@pytest.mark.parametrize(
    "fields",
    [
        {"status": "paused"},
        {"status": "closed"},
        {"holidays": ["2026-03-03"]},
        {"time_zone": "Pacific/Honolulu"},
    ],
)
def test_no_reminder_comes_at_night_or_without_a_batch(study, subscriber, email, fields):
    change(study, **fields)
    scheduler_runs()
    assert email == []


def test_no_reminder_comes_once_the_batch_is_done(subscriber, email):
    label_batch(subscriber)
    scheduler_runs()
    assert email == []


def test_one_click_unsubscribes_but_a_scanner_does_not(subscriber, email):
    scheduler_runs()
    headers, stop = email[0].message(), links_in(email[0])[1]
    assert headers["List-Unsubscribe"] == f"<{stop}>"
    assert headers["List-Unsubscribe-Post"] == "List-Unsubscribe=One-Click"
    provider = Client(enforce_csrf_checks=True)
    provider.get(stop)
    assert Reminder.objects.count() == 1
    assert provider.post(stop, {"List-Unsubscribe": "One-Click"}).status_code == 200
    assert Reminder.objects.count() == 0


def test_withdrawing_deletes_the_address(subscriber):
    withdraw(subscriber)
    assert Reminder.objects.count() == 0


def test_a_link_to_a_mistyped_address_stops_working(study, email):
    browser, _ = arrive(study)
    ask(browser, study, "typo@example.org")
    ask(browser, study)
    assert Client().post(links_in(email[0])[0]).status_code == 404


def test_one_participant_cannot_write_to_many_addresses(study, email):
    browser, _ = arrive(study)
    assert [ask(browser, study, f"{n}@example.org").status_code for n in range(4)] == [200, 200, 200, 429]
    assert len(email) == 3


def test_many_participants_cannot_flood_one_address(study, email):
    assert [ask(arrive(study)[0], study).status_code for _ in range(4)] == [200, 200, 200, 429]


def test_an_address_cannot_add_a_header(study, email):
    assert ask(arrive(study)[0], study, "one@example.org\nBcc: two@example.org").status_code == 400
    assert email == []


def test_owners_and_admins_hear_once_of_a_short_day_at_the_hour_in_its_zone(
    study, owner_client, teammate, email, clock
):
    teammate("admin"), teammate("researcher")
    assert "To be told too" in owner_client.get(team_page("recruiting", study)).text
    owner_client.post(reverse("account"), {"email": "owner@example.org", "password": PASSWORD})
    change(study, time_zone="America/New_York", daily_minimum=3)
    label_batch(add_participant(study))
    # 15:00 there is 20:00 UTC until the clocks change on 8 March, and 19:00 UTC after.
    for day, hour in [(2, 20), (9, 19)]:
        email.clear()
        clock.move_to(datetime(2026, 3, day, hour - 1, 50, tzinfo=UTC))
        scheduler_runs()
        assert email == []
        clock.shift(timedelta(minutes=10))
        scheduler_runs()
        assert [message.to for message in email] == [["owner@example.org"], ["admin@example.org"]]
        assert email[0].subject == f"“Faces” is {2 if day == 2 else 3} short today"


@pytest.mark.parametrize("fields", [{"daily_minimum": 0}, {"holidays": ["2026-03-02"]}, {"status": "paused"}])
def test_no_alert_comes_on_a_full_day_or_a_day_off(study, teammate, email, fields):
    teammate("admin")
    change(study, alert_hour=0, **fields)
    scheduler_runs()
    assert email == []


def test_without_e_mail_the_pages_say_so_and_nothing_fails(study, owner_client, teammate, mailoutbox):
    teammate("admin")
    change(study, alert_hour=0)
    scheduler_runs()
    assert (mailoutbox, Job.objects.exclude(status="done").count()) == ([], 0)
    assert "This server sends no e-mail" in owner_client.get(team_page("recruiting", study)).text
    assert "Remind me" not in home(arrive(study)[0], study)


def test_a_reminder_is_in_the_participants_language(subscriber, email):
    subscriber.language = "es"
    subscriber.save(update_fields=["language"])
    scheduler_runs()
    with translation.override("es"):
        spanish = translation.gettext("To stop these reminders:")
    assert spanish != "To stop these reminders:"
    assert spanish in email[0].body
