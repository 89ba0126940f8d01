"""Every route, found from the URL resolver, by every method and as every kind of visitor."""

import copy
import re

from django.contrib.auth.models import User
from django.db import transaction
from django.test import Client
from django.urls import reverse

from annotation.api.tokens import issue_token
from annotation.collection.views.visits import cookie_name
from benchmarks.addresses import addresses, own_routes, routes
from tests.access.conftest import client_of, member
from tests.access.who_may import ANYONE, OPERATOR, WHO_MAY
from tests.access.world import IDENTITY, backbone, narrow_networks, world  # noqa: F401
from tests.building import build_study

METHODS = ["GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"]
# Whatever can say what was answered, or what should have been, holds a label.
LABEL = re.compile(r"\b(happiness|disgust|contempt|surprise)\b", re.IGNORECASE)


def visitor(user):
    client = client_of(user)
    client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {issue_token(user, 'tests')}"
    return client


def ask(client, method, path):
    """The response and its body. Whatever the request changed is undone."""
    cookies = copy.deepcopy(client.cookies)
    with transaction.atomic():
        response = client.generic(method, path)
        body = b"".join(response.streaming_content) if response.streaming else response.content
        transaction.set_rollback(True)
    client.cookies = cookies
    return response, body.decode(errors="ignore")


def is_refusal(name, response):
    sent_to = response.get("Location", "")
    if WHO_MAY.get(name, [None])[0] == {"participant"} and re.fullmatch(r"/s/\w+/", sent_to):
        return True
    return response.status_code in (401, 403, 404) or "login/?next=" in sent_to


def test_the_table_has_every_route_and_no_other():
    assert {name for name, _ in own_routes()} == set(WHO_MAY)


def test_each_route_opens_to_those_in_the_table_and_shows_them_no_more(world, owner, outsider):  # noqa: F811
    study = world.study
    users = [owner, outsider, member(study, "admin"), member(study, "researcher")]
    users.append(User.objects.create_user("operator", is_staff=True))
    clients = {user.username: visitor(user) for user in users} | {
        "participant": Client(),
        "stranger": Client(),
    }
    clients["participant"].cookies[cookie_name(study.id, test=False)] = world.participant.token
    assert set(clients) == ANYONE
    secrets = [world.participant.token, world.participant.code, world.reminder.email]
    wrong, seen = [], {who: {} for who in clients}
    for name, _, path in addresses(study):
        for who, client in clients.items():
            served = False
            for method in METHODS:
                response, body = ask(client, method, path)
                may = who in WHO_MAY[name][method not in METHODS[:3]]
                if response.status_code != 405:
                    served = True
                    if is_refusal(name, response) == may or response.status_code >= 500:
                        wrong.append((name, method, who, response.status_code))
                if not re.search("private|no-store", response["Cache-Control"]):
                    wrong.append((name, method, who, "may be kept by a proxy"))
                is_file = "Content-Disposition" in response or "html" not in response.get("Content-Type", "")
                if ("sandbox" if is_file else "form-action 'self'") not in response[
                    "Content-Security-Policy"
                ]:
                    wrong.append((name, method, who, "policy"))
                seen[who][name] = seen[who].get(name, "") + body
            assert served, name
    assert wrong == []

    def showing(who, found):
        return {name for name, text in seen[who].items() if found(text)}

    def identity(text):
        return any(part in text for part in IDENTITY.values())

    def pseudonym(text):
        return world.participant.pseudonym in text

    assert {"results", "api:current-items"} <= showing("researcher", LABEL.search)
    # These two give the labels that a question offers.
    assert showing("admin", LABEL.search) == {"api:study", "api:studies"}
    assert showing("admin", identity) == {"roster", "credit", "credit-file"}
    for who in clients:
        assert showing(who, identity) & showing(who, pseudonym) == set()
        if who not in ("owner", "admin"):
            assert showing(who, identity) == set()
        if who not in ("owner", "admin", "researcher"):
            assert showing(who, pseudonym) <= ({"own-answers"} if who == "participant" else set())
        if who != "participant":
            # The form at a personal link gives back the code that it was opened with.
            assert showing(who, lambda text: any(part in text for part in secrets)) <= {"personal-link"}


def test_an_id_from_another_study_opens_nothing(world, outsider):  # noqa: F811
    theirs = build_study(outsider, days=1, size=(40, 30))
    client, opened = visitor(outsider), []
    for name, pattern, path in addresses(world.study, study_id=theirs.id, code=theirs.join_code):
        if "<int:study_id>" in pattern and pattern.count("<") > 1:
            for method in METHODS:
                response, _ = ask(client, method, path)
                if response.status_code not in (404, 405):
                    opened.append((name, method, response.status_code))
    assert opened == []


def test_the_admin_is_for_operators_and_holds_only_accounts(study, owner):
    operator = User.objects.create_user("operator", is_staff=True)
    names = {name for name, _ in routes() if name.startswith("admin:")}
    assert {name.split("_")[1] for name in names if name.endswith("changelist")} == {"user"}
    parts = {"auth_user_change": [owner.id], "auth_user_password_change": [owner.id], "app_list": ["auth"]}
    pages = [reverse(f"admin:{name}", args=args) for name, args in parts.items()]
    pages += [reverse(f"admin:{name}") for name in ("index", "auth_user_changelist", "auth_user_add")]
    clients = {"operator": client_of(operator), "owner": client_of(owner), "stranger": Client()}
    for page in pages:
        assert {who for who, client in clients.items() if client.get(page).status_code == 200} == OPERATOR
        for who in ("owner", "stranger"):
            assert clients[who].post(page)["Location"].startswith("/admin/login/")
    assert clients["operator"].post(reverse("admin:auth_user_delete", args=[owner.id])).status_code == 403
    assert clients["owner"].get("/admin/login/").status_code == 403
    assert clients["stranger"].post("/admin/login/")["Location"] == "/login/?next=/admin/"
