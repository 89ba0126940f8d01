import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.urls import reverse

from annotation.api.tokens import issue_token
from annotation.config.cli import main
from annotation.jobs.running import run_queued
from tests.access.conftest import audit_log, client_of, member, sign_in
from tests.access.searching import holding
from tests.api.conftest import Api
from tests.building import PASSWORD, truly
from tests.results.conftest import label

NEW = "quite another phrase"


def team(client, study, **fields):
    return client.post(reverse("team", args=[study.id]), fields)


def invitation_link(client, study, role="researcher"):
    return team(client, study, **{"invite-role": role}).context["link"]


def sign_up(link, name="newcomer", password=NEW):
    return Client().post(link, {"username": name, "password1": password, "password2": password})


def mailed_link(outbox):
    run_queued()
    return re.search(r"http://\S+", outbox.pop().body)[0]


def test_a_link_makes_one_account_and_is_stored_only_as_a_hash(study, owner_client):
    link = invitation_link(owner_client, study)
    assert holding(link.split("/")[-2]) == set()
    assert Client().get(link).status_code == 200
    assert "too short" in sign_up(link, password="short").text
    assert "already exists" in sign_up(link, "OWNER").text
    assert sign_up(link)["Location"] == reverse("overview", args=[study.id])
    assert sign_up(link, "second").status_code == 404
    assert dict(study.team.values_list("user__username", "role")) == {
        "owner": "owner",
        "newcomer": "researcher",
    }
    assert sign_in(Client(), "newcomer", NEW) == 302


def test_an_e_mailed_invitation_is_seen_only_by_its_addressee(study, owner_client, email):
    sent = team(owner_client, study, **{"invite-role": "admin", "invite-email": "new@example.org"})
    assert sent.status_code == 302
    link = mailed_link(email)
    assert holding(link.split("/")[-2]) == set()
    sign_up(link)
    assert User.objects.get(username="newcomer").email == "new@example.org"


@pytest.mark.parametrize("end", ["expiry", "withdrawal", "demotion"])
def test_an_invitation_ends(clock, study, owner_client, end):
    link = invitation_link(client_of(member(study, "owner", "second")), study)
    if end == "expiry":
        clock.shift(timedelta(days=7))
    elif end == "withdrawal":
        team(owner_client, study, withdraw=study.invitations.get().id)
    else:
        team(owner_client, study, user="second", role="admin")
    assert sign_up(link).status_code == 404
    assert User.objects.count() == 2


def test_a_member_who_tries_a_link_keeps_their_role_and_leaves_it_for_another(study, owner_client, outsider):
    link = invitation_link(owner_client, study)
    assert owner_client.post(link).status_code == 409
    client_of(outsider).post(link)
    assert dict(study.team.values_list("user__username", "role")) == {
        "owner": "owner",
        "outsider": "researcher",
    }


def test_a_reset_link_works_once_and_ends_sessions_and_tokens(owner, email):
    User.objects.update(email="owner@example.org")
    browser, earlier = Client(), client_of(owner)
    issue_token(owner, "a script")
    answers = [
        browser.post("/login/forgot/", {"email": to}, follow=True)
        for to in ("no@example.org", "Owner@example.org")
    ]
    assert all("a link is on its way" in answer.text for answer in answers)
    link = mailed_link(email)
    assert email == []
    browser.post(browser.get(link)["Location"], {"new_password1": NEW, "new_password2": NEW})
    assert (sign_in(Client()), sign_in(Client(), password=NEW)) == (200, 302)
    assert (earlier.get("/").status_code, owner.tokens.count()) == (302, 0)
    assert "no longer works" in Client().get(link).text


def test_with_no_e_mail_the_page_says_whom_to_ask(owner, client, mailoutbox):
    User.objects.update(email="owner@example.org")
    assert "plurivox changepassword" in client.post("/login/forgot/", {"email": "owner@example.org"}).text
    run_queued()
    assert mailoutbox == []


def test_the_password_and_the_address_change_only_with_the_password(owner, owner_client):
    other, chosen = client_of(owner), {"new_password1": NEW, "new_password2": NEW}
    owner_client.post("/account/", {"email": "wrong@example.org", "password": "guess"})
    assert User.objects.get().email == ""
    owner_client.post("/account/", {"email": "right@example.org", "password": PASSWORD})
    assert "not your password" in owner_client.post("/account/", {"old_password": "guess", **chosen}).text
    owner_client.post("/account/", {"old_password": PASSWORD, **chosen})
    owner.refresh_from_db()
    assert (owner.email, owner.check_password(NEW)) == ("right@example.org", True)
    assert (owner_client.get("/").status_code, other.get("/").status_code) == (200, 302)


def test_a_weak_password_is_refused_at_its_own_field(study, owner_client):
    weak = {"old_password": PASSWORD, "new_password1": "short", "new_password2": "short"}
    assert list(owner_client.post(reverse("account"), weak).context["password"].errors) == ["new_password1"]
    weak = {"username": "newcomer", "password1": "short", "password2": "short"}
    refused = Client().post(invitation_link(owner_client, study), weak)
    assert list(refused.context["form"].errors) == ["password1"]


def test_adduser_makes_an_operator_only_when_asked(db):
    main(["adduser", "plain"])
    main(["adduser", "boss", "--operator"])
    assert set(User.objects.values_list("username", "is_staff")) == {("plain", False), ("boss", True)}


def test_the_audit_log_has_exports_deletions_and_roles(study, owner, owner_client, outsider, tmp_path):
    label(study, truly, truly)
    team(owner_client, study, user="outsider", role="researcher")
    researcher, api, base = client_of(outsider), Api(outsider), f"/api/v1/studies/{study.id}/exports/"
    researcher.post(reverse("exports", args=[study.id]), {"format": "csv", "seed": 0})
    api.send("post", base, {"demographics": True})
    run_queued()
    first, second = study.exports.all()
    for method in ("HEAD", "GET"):
        b"".join(researcher.generic(method, reverse("export-download", args=[study.id, first.id])))
    b"".join(api.get(f"{base}{second.id}/file/"))
    main(["export", str(study.id), "--out", str(tmp_path / "out.zip")])
    owner_client.get(reverse("credit-file", args=[study.id]))
    researcher.post(reverse("exports", args=[study.id]), {"delete": first.id})
    api.delete(f"{base}{second.id}/")
    team(owner_client, study, remove=study.team.get(user=outsider).id)
    assert audit_log(study) == [
        ("owner", "Gave outsider the role of researcher"),
        ("outsider", "Made export 1 (csv)"),
        ("outsider", "Made export 2 (csv, demographics)"),
        ("outsider", "Downloaded faces-v1.zip"),
        ("outsider", "Downloaded faces-v2.zip through the API"),
        ("", "Made export 3 (csv) by command"),
        ("owner", "Downloaded credit.csv"),
        ("outsider", "Deleted export 1"),
        ("outsider", "Deleted export 2"),
        ("owner", "Took outsider off the team"),
    ]
    assert "Downloaded faces-v1.zip" in owner_client.get(reverse("audit", args=[study.id])).text
