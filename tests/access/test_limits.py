import io
import json
import subprocess
import sys
from dataclasses import replace

import pytest
from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client, RequestFactory
from django.urls import reverse

from annotation.accounts import throttles
from annotation.accounts.guard import UPLOADS
from annotation.accounts.models import Tally
from annotation.accounts.tidying import delete_expired
from annotation.collection.dealing import current_batch
from annotation.collection.views.visits import cookie_name
from annotation.jobs.queue import Run
from annotation.jobs.running import run_queued
from benchmarks.addresses import own_routes
from tests.access.conftest import client_of, member, sign_in
from tests.api.conftest import Api
from tests.building import add_participant, label_batch
from tests.processes import environment
from tests.recruiting.visiting import arrive, consent_form, page

pytestmark = pytest.mark.usefixtures("clock")


def test_wrong_passwords_are_refused_for_five_minutes_and_right_ones_are_not_counted(owner, outsider, clock):
    assert {sign_in(Client()) for _ in range(12)} == {302}
    guesser = Client()
    assert [sign_in(guesser, password="guess") for _ in range(11)] == [200] * 10 + [429]
    assert (sign_in(guesser), sign_in(Client(), "outsider"), sign_in(Client(REMOTE_ADDR="10.0.0.2"))) == (
        429,
        302,
        302,
    )
    clock.shift(300)
    assert sign_in(guesser) == 302
    clock.shift(300)
    delete_expired(Run(0))
    assert not Tally.objects.exists()


def test_guesses_from_many_addresses_stop_but_do_not_lock_out_a_known_browser(owner):
    known, guesser = Client(), Client()
    sign_in(known)
    statuses = [sign_in(guesser, password="guess", REMOTE_ADDR=f"10.0.0.{n}") for n in range(51)]
    assert (statuses, sign_in(known)) == ([200] * 50 + [429], 302)


@pytest.mark.parametrize(
    ("proxies", "forwarded", "address"),
    [
        (0, "10.0.0.1", "127.0.0.1"),
        (1, "10.0.0.1, 10.0.0.2", "10.0.0.2"),
        (2, "10.0.0.1, 10.0.0.2,10.0.0.3", "10.0.0.2"),
        (1, "", "127.0.0.1"),
        (1, "nonsense", "127.0.0.1"),
        (1, "2001:db8::5", "2001:db8::/64"),
        (1, "::ffff:10.0.0.1", "10.0.0.1"),
    ],
)
def test_only_the_proxies_own_entries_give_the_address(settings, proxies, forwarded, address):
    settings.PROXIES = proxies
    assert throttles.client_address(RequestFactory().get("/", HTTP_X_FORWARDED_FOR=forwarded)) == address


def test_a_class_of_300_behind_one_address_joins_and_mistypes_its_codes(study):
    browser = Client()
    for _ in range(300):
        browser.cookies.clear()
        _, participant = arrive(study, browser=browser)
        codes = ("mistyped", "mistyped again", participant.code)
        assert [browser.post(page("resume", study), {"personal": c}).status_code for c in codes] == [
            200,
            200,
            302,
        ]
    assert study.participants.count() == 300


def test_joining_and_codes_stop_at_their_limits(study, clock):
    participant, browser = add_participant(study), Client()
    for throttle in (throttles.JOINS, throttles.WRONG_CODES):
        assert sum(throttle.take(f"{study.id} 127.0.0.1") for _ in range(1001)) == 1000
    form = consent_form(browser, page("enter", study))
    for refused in (
        browser.post(page("enter", study), form),
        browser.get(page("personal-link", study, participant.code)),
    ):
        assert (refused.status_code, refused["Retry-After"]) == (429, "300")
    assert study.participants.count() == 1
    clock.shift(300)
    assert browser.post(page("enter", study), form).status_code == 302


def test_an_account_gets_three_reset_links_in_a_quarter_of_an_hour(owner, client, email):
    User.objects.update(email="owner@example.org")
    statuses = []
    for _ in range(31):
        statuses.append(client.post("/login/forgot/", {"email": "owner@example.org"}).status_code)
        run_queued()
    assert (statuses, len(email)) == ([302] * 30 + [429], 3)


def test_the_api_counts_requests_by_account(owner, outsider, monkeypatch):
    monkeypatch.setattr("annotation.api.base.API_REQUESTS", replace(throttles.API_REQUESTS, turns=2))
    answers = [Api(user).get("/api/v1/studies/") for user in (owner, owner, owner, outsider)]
    assert ([each.status_code for each in answers], answers[2]["Retry-After"]) == ([200, 200, 429, 200], "60")


class Unread(io.RawIOBase):
    def read(self, *_):
        pytest.fail("The body was read")

    readline = read


def declare(client, path, size):
    client.handler.enforce_csrf_checks = True
    client.cookies["csrftoken"] = "x" * 32
    sent = {"CONTENT_TYPE": "multipart/form-data; boundary=x", "CONTENT_LENGTH": str(size)}
    return client.generic("POST", path, **sent, **{"wsgi.input": Unread()}).status_code


def test_a_large_request_is_refused_unread(study, owner, owner_client):
    upload = reverse("upload", args=[study.id, study.uploads.create().key])
    api_upload = reverse("api:uploads", args=[study.id])
    assert set(UPLOADS) <= {name for name, _ in own_routes()}
    for path in ("/login/", "/votes", page("enter", study), "/api/v1/studies/"):
        assert declare(Client(), path, 2_600_001) == 413
    assert (declare(owner_client, upload, 11 * 10**9), declare(Api(owner), api_upload, 11 * 10**9)) == (
        413,
        413,
    )
    assert [declare(Client(), path, 10**7) for path in (upload, "/imports/", api_upload)] == [302, 302, 401]
    assert declare(client_of(member(study, "admin")), upload, 10**7) == 403
    assert declare(Client(), "/no/such/page/", 10**7) == 404


def test_a_large_upload_from_an_owner_is_stored_whole(study, owner_client):
    upload = study.uploads.create()
    sent = {"path": "large.png", "file": SimpleUploadedFile("large.png", bytes(3_000_000))}
    assert owner_client.post(reverse("upload", args=[study.id, upload.key]), sent).status_code == 200
    (part,) = default_storage.listdir(upload.folder)[1]
    assert default_storage.size(f"{upload.folder}/{part}") > 3_000_000


def test_a_participant_reaches_their_own_batch_and_no_later_one(study, django_assert_num_queries):
    (browser, participant), (other, _) = arrive(study), arrive(study)
    batch = browser.get(page("enter", study)).context["batch"]
    image, dealt = batch["slots"][0]["image"], current_batch(participant).slots.values("item")
    later = study.items.exclude(id__in=dealt).first().image.key
    assert other.get(image).status_code == 404
    assert browser.get(f"{image.rpartition('/')[0]}/{later}").status_code == 404
    vote = {"position": 1, "revision": 0, "milliseconds": 900, "values": [1]}
    theirs = other.get(page("enter", study)).context["batch"]["ticket"]
    forged = f"{theirs.partition(':')[0]}:{batch['ticket'].partition(':')[2]}"

    def send(ticket):
        return browser.post(
            "/votes", json.dumps({"ticket": ticket, "votes": [vote]}), "application/json"
        ).status_code

    with django_assert_num_queries(1):
        assert (browser.get(image).status_code, send(forged), send(batch["ticket"])) == (200, 403, 200)
    label_batch(participant)
    assert browser.cookies[cookie_name(study.id, test=False)].value == participant.token
    assert browser.get(page("enter", study))["Location"] == page("participant-home", study)
    assert participant.batches.count() == 1


@pytest.mark.processes
def test_the_deployment_check_is_clean_and_loads_no_oidc_code(tmp_path):
    script = (
        "import sys; from annotation.config.cli import main;"
        "main(['check', '--deploy', '--fail-level', 'WARNING']); assert 'authlib' not in sys.modules"
    )
    env = environment(tmp_path) | {"PLURIVOX_PUBLIC_URL": "https://labels.example.edu"}
    done = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.processes
def test_the_admin_finds_its_files_among_those_that_are_collected(tmp_path):
    script = """
from annotation.config.cli import main
main(["adduser", "boss", "--operator"])
from django.contrib.auth.models import User
from django.test import Client
client = Client(HTTP_HOST="localhost")
client.force_login(User.objects.get())
for page in ("", "auth/user/", "auth/user/add/", "auth/user/1/change/", "auth/user/1/password/"):
    assert client.get("/admin/" + page).status_code == 200
"""
    done = subprocess.run([sys.executable, "-c", script], env=environment(tmp_path), capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
