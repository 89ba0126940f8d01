"""Prolific, and SONA against a stand-in on loopback."""

import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from django.test import Client

from annotation.collection.joining import withdraw
from annotation.collection.recruiting import sona
from annotation.jobs.models import Job
from annotation.jobs.queue import enqueue
from annotation.jobs.running import run_queued
from tests.building import label_batch, wrongly
from tests.recruiting.visiting import arrive, choose, home, page, rows, team_page, who

PID, TOKEN = "5f" * 12, "0123456789abcdef0123456789abcdef"
GRANTED = '<Reply><a:Errors i:nil="true"/><a:Result><a:credit_status>G</a:credit_status></a:Result></Reply>'
REFUSED = f'<Reply xmlns:a="a" xmlns:b="b"><a:Errors><b:string>Bad {TOKEN}</b:string></a:Errors></Reply>'


class StandIn(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        status, body = self.server.reply
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def site(settings, study, owner_client):
    with HTTPServer(("127.0.0.1", 0), StandIn) as server:
        server.asked, server.reply, server.url = [], (200, GRANTED), f"http://127.0.0.1:{server.server_port}"
        settings.SONA_SITES = [server.url]
        choose(owner_client, study, "sona", url=completion_url(server.url), sona_batches=1)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def completion_url(site):
    return f"{site}{sona.CREDIT_PATH}?experiment_id=12&credit_token={TOKEN}&survey_code=XXXX"


def from_sona(study, code="4711"):
    return f"{page('from-sona', study)}?survey_code={code}"


def from_prolific(study, pid=PID):
    return f"{page('from-prolific', study)}?PROLIFIC_PID={pid}&STUDY_ID=1&SESSION_ID=2"


def scheduler_runs():
    enqueue(sona.grant_due_credits)
    run_queued()


def test_prolific_gets_its_code_only_after_a_finished_batch_whatever_ap_says(study, owner_client):
    choose(
        owner_client, study, "prolific", prolific_codes="https://app.prolific.com/submissions/complete?cc=C1X"
    )
    browser, participant = arrive(study, from_prolific(study))
    assert "C1X" not in home(browser, study)
    label_batch(participant, wrongly)
    run_queued()
    assert participant.batches.get().passed is False
    assert 'href="https://app.prolific.com/submissions/complete?cc=C1X"' in home(browser, study)
    assert [(row["id"], row["batches_finished"]) for row in rows(owner_client, "credit-file", study)] == [
        (PID, "1")
    ]


def test_each_study_day_has_its_own_prolific_code(study, owner_client, clock):
    choose(owner_client, study, "prolific", prolific_codes="DAYONE\r\nDAYTWO\r\n")
    browser, participant = arrive(study, from_prolific(study))
    for expected in ("cc=DAYONE", "cc=DAYTWO", "has no completion code yet"):
        browser.get(from_prolific(study))
        label_batch(who(browser, study))
        assert expected in home(browser, study)
        clock.shift(timedelta(days=1))
    assert participant.batches.count() == 3


@pytest.mark.parametrize("pid", ["", "{{%PROLIFIC_PID%}}", "=1+1", PID + "0"])
def test_a_prolific_study_admits_nobody_without_an_id(study, owner_client, pid):
    choose(owner_client, study, "prolific", prolific_codes="C1X")
    browser = Client()
    assert "Start from Prolific" in browser.get(from_prolific(study, pid)).text
    assert "Start from Prolific" in browser.get(page("enter", study)).text


def test_a_service_link_is_no_way_into_a_roster_study(study, owner_client):
    choose(owner_client, study, "roster")
    assert [Client().get(url(study)).status_code for url in (from_prolific, from_sona)] == [404, 404]


@pytest.mark.parametrize("url", [from_prolific, from_sona])
def test_a_repeated_id_signs_nobody_in_but_a_personal_link_does(study, owner_client, site, url):
    if url is from_prolific:
        choose(owner_client, study, "prolific", prolific_codes="C1X")
    _, participant = arrive(study, url(study))
    other = Client()
    assert other.get(url(study)).status_code == 403
    assert who(other, study) is None
    other.get(rows(owner_client, "personal-links", study)[0]["link"])
    assert who(other, study) == participant


def test_another_survey_code_in_the_same_browser_is_another_participant(study, site):
    browser, first = arrive(study, from_sona(study))
    assert arrive(study, from_sona(study, "4712"), browser)[1] not in (first, None)


def test_sona_is_asked_once_when_enough_batches_are_finished(study, owner_client, site, clock):
    choose(owner_client, study, "sona", url="", sona_batches=2)
    browser, participant = arrive(study, from_sona(study))
    label_batch(participant, wrongly)
    scheduler_runs()
    assert "Finish 1 more batch" in home(browser, study)
    assert site.asked == []
    clock.shift(timedelta(days=1))
    label_batch(participant, wrongly)
    assert "on its way" in home(browser, study)
    run_queued()
    assert "has been granted" in home(browser, study)
    scheduler_runs()
    assert site.asked == [f"{sona.CREDIT_PATH}?experiment_id=12&credit_token={TOKEN}&survey_code=4711"]


def test_credit_earned_before_withdrawing_is_still_granted(study, site):
    _, participant = arrive(study, from_sona(study))
    label_batch(participant)
    withdraw(participant)
    scheduler_runs()
    assert study.persons.get().credit == "granted"


def test_a_refusal_with_status_200_is_a_failure_and_hides_the_token(study, owner_client, site, caplog):
    caplog.set_level("DEBUG")
    site.reply = 200, REFUSED
    browser, participant = arrive(study, from_sona(study))
    label_batch(participant)
    scheduler_runs()
    shown = [
        home(browser, study),
        *(owner_client.get(team_page(n, study)).text for n in ("credit", "recruiting")),
    ]
    assert "SONA has not confirmed it" in shown[0]
    assert "SONA says: Bad …" in shown[1]
    assert TOKEN not in str([shown, caplog.text, list(Job.objects.values())])

    site.reply = 200, GRANTED
    owner_client.post(team_page("credit", study))
    run_queued()
    assert rows(owner_client, "credit-file", study)[0]["sona_credit"] == "granted"


@pytest.mark.parametrize("reply", [(302, ""), (503, "Down"), (200, "<html></html>")])
def test_no_answer_is_tried_again_later_and_no_redirect_is_followed(study, site, clock, reply):
    site.reply = reply
    label_batch(arrive(study, from_sona(study))[1])
    scheduler_runs()
    scheduler_runs()
    assert (len(site.asked), study.persons.get().credit) == (1, "waiting")
    site.reply = 200, GRANTED
    clock.shift(sona.FIRST_WAIT * 2)
    scheduler_runs()
    assert (len(site.asked), study.persons.get().credit) == (2, "granted")


def test_attempts_come_to_an_end(study, site, clock):
    site.reply = 503, ""
    label_batch(arrive(study, from_sona(study))[1])
    for _ in range(sona.MAX_ATTEMPTS + 2):
        scheduler_runs()
        clock.shift(timedelta(days=2))
    assert (len(site.asked), study.persons.get().credit) == (sona.MAX_ATTEMPTS, "failed")


def test_a_site_that_the_operator_has_not_allowed_is_neither_saved_nor_called(
    study, owner_client, site, settings
):
    label_batch(arrive(study, from_sona(study))[1])
    disguised = completion_url(f"{site.url}@127.0.0.1:{site.server_port}")
    assert "may not call" in choose(owner_client, study, "sona", url=disguised, sona_batches=1).text
    settings.SONA_SITES = []
    scheduler_runs()
    assert (site.asked, study.persons.get().credit) == ([], "failed")


@pytest.mark.parametrize(
    ("typed", "cause"), [(" \n", "required"), ("C1X\nC2X C3X\n\n", "C2X C3X"), ("C1X\r\n\r\nC3X", "empty")]
)
def test_prolific_needs_codes_and_names_a_bad_one(study, owner_client, typed, cause):
    shown = owner_client.post(team_page("recruiting", study) + "?source=prolific", {"prolific_codes": typed})
    assert cause in shown.context["form"].errors["prolific_codes"][0]
