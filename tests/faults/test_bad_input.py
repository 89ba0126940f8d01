"""Values that databases and parsers choke on, in each field of the API, of a vote and of every form.

SQLite stores most of them without complaint, so this says most on PostgreSQL.
"""

import json
from html.parser import HTMLParser
from urllib.parse import parse_qsl, urljoin, urlsplit

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.test import Client
from django.urls import resolve, reverse

from annotation.api.views.reference import schema
from annotation.collection.dealing import current_batch
from annotation.collection.models import Vote
from annotation.collection.voting import Ticket
from tests.api.conftest import Api
from tests.building import add_participant
from tests.faults import LONG
from tests.faults.furnishing import furnish

TEXTS = ["a\0b", "9" * 30, *(["9" * 5000, "-1", "²", "nan", ""] if LONG else [])]
SCALARS = [
    "a\0b",
    "\ud800",
    10**400,
    *(["x" * 5000, 10**30, -1, 0.5, float("nan"), True, None] if LONG else []),
]
VALUES = [*SCALARS, *([each] * 4 for each in SCALARS), {"emotion": "\ud800"}, {"\ud800": "\0"}, [[]]]


@pytest.fixture
def crashes():
    """Call it with what is being tried and how to send it. Each try is undone, and no crash hides another."""
    found = {}

    def attempt(what, send, *arguments, **named):
        with transaction.atomic():
            try:
                assert send(*arguments, **named).status_code < 500
            except Exception as error:
                found.setdefault(what, ascii(error)[:150])
                print("Crashed:", what, found[what])
            transaction.set_rollback(True)

    attempt.found = found
    return attempt


def test_no_value_crashes_the_api(study, owner, crashes, monkeypatch):
    monkeypatch.setattr("annotation.api.base.Route.check_throttles", lambda *_: None)
    ids, api, shapes = furnish(study, owner), Api(owner), schema()["components"]["schemas"]
    for path, operations in schema()["paths"].items():
        url = path.format(**ids)
        for method, operation in operations.items():
            for name in (each["name"] for each in operation.get("parameters", ())):
                for text in ("a%00b", "9" * 30, "0", "%ED%A0%80"):
                    bad = path.format(**ids | {name: text}) if name in ids else f"{url}?{name}={text}"
                    crashes((method, path, name), api.send, method, bad)
            body = operation.get("requestBody", {}).get("content", {}).get("application/json")
            shape = shapes[body["schema"]["$ref"].rpartition("/")[2]] if body else {}
            for name in shape.get("properties", ()):
                for value in SCALARS if shape["properties"][name].get("type") == "integer" else VALUES:
                    sent = dict.fromkeys(shape.get("required", ()), "A name") | {name: value}
                    crashes((method, path, name), api.send, method, url, json.dumps(sent))
            for value in VALUES if body else ():
                crashes((method, path), api.send, method, url, json.dumps(value))
    assert crashes.found == {}


def test_no_value_crashes_a_vote(study, client, crashes):
    ticket = Ticket.of(current_batch(add_participant(study)), list(study.questions.all())).signed()
    vote = {"position": 1, "revision": 0, "milliseconds": 1000, "values": [0]}
    good = {"ticket": ticket, "votes": [vote], "settle": True}

    def send(body):
        return client.post("/votes", json.dumps(body), content_type="application/json")

    for value in [*VALUES, f"{ticket}\ud800", f"\0{ticket}"]:
        crashes("body", send, value)
        crashes("answer", send, good | {"votes": [vote | {"values": [value]}]})
        for name in good:
            crashes(name, send, good | {name: value})
        for name in vote:
            crashes(name, send, good | {"votes": [vote | {name: value}]})
    for raw in (b"\xff\xfe\0", b"[" * 100_000, b"9" * 5000, b""):
        crashes(raw[:3], client.post, "/votes", raw, content_type="application/json")
    assert crashes.found == {}
    assert (send(good).status_code, Vote.objects.count()) == (200, 1)


class Page(HTMLParser):
    """Its links, and each form as (method, address, fields as they would be sent, buttons, file fields)."""

    def __init__(self, url, text):
        super().__init__()
        self.url, self.links, self.forms, self._open = url, [], [], None
        self.feed(text)

    def handle_starttag(self, tag, pairs):
        given = {name: value or "" for name, value in pairs}
        name, value, kind = given.get("name"), given.get("value", ""), given.get("type")
        if tag == "a" and "href" in given:
            self.links.append(urljoin(self.url, given["href"]))
        elif tag == "form":
            self.forms.append(
                (given.get("method", "get"), urljoin(self.url, given.get("action")), {}, {}, [])
            )
        elif self.forms:
            *_, fields, buttons, files = self.forms[-1]
            if tag == "option" and ("selected" in given or not fields.get(self._open)):
                fields[self._open] = value
            elif not name or name == "csrfmiddlewaretoken":
                pass
            elif tag == "button":
                buttons[name] = value
            elif kind == "file":
                files.append(name)
            elif kind not in ("radio", "checkbox") or "checked" in given or name not in fields:
                self._open = name
                fields[name] = (
                    value or ("a@example.org" if kind == "email" else "required" in given and "1") or ""
                )

    def handle_data(self, text):
        if self.lasttag == "textarea" and text.strip() and self.forms:
            self.forms[-1][2][self._open] = text


def try_every_form(client, starts, crashes):
    """Follow links from `starts`, to one page of each kind. Returns the routes that got a POST."""
    waiting, seen, posted = list(starts), set(), set()

    def is_new(url, *more):
        parts = urlsplit(url)
        key = (resolve(parts.path).route, *sorted(dict(parse_qsl(parts.query))), *more)
        return key not in seen and not seen.add(key)

    while waiting:
        url = waiting.pop(0)
        if urlsplit(url).netloc or not url.startswith("/") or url.startswith("/static/") or not is_new(url):
            continue
        response = client.get(url)
        waiting += [response["Location"]] if response.status_code == 302 else []
        query, path = dict(parse_qsl(urlsplit(url).query)), urlsplit(url).path
        forms = [("get", path, query | {"page": "1"}, {}, [])]
        if not response.streaming and "html" in response.get("Content-Type", ""):
            page = Page(url, response.text)
            waiting, forms = waiting + page.links, forms + page.forms
        for method, action, fields, buttons, files in forms:
            route = resolve(urlsplit(action).path).url_name
            posted |= {route} if method == "post" else set()
            for pressed in [{name: value} for name, value in buttons.items()] or [{}]:
                for name in [*fields, *pressed, *files]:
                    if route == "logout" or not is_new(urlsplit(action).path, method, name, tuple(pressed)):
                        continue
                    for text in TEXTS:
                        value = (
                            SimpleUploadedFile(f"{text[:200]}.csv", text.encode()) if name in files else text
                        )
                        cookies = client.cookies.output(header="", sep=";")
                        sent = fields | pressed | {name: value}
                        crashes((method, route, name), getattr(client, method), action, sent)
                        client.cookies.load(cookies)
    return posted


def test_no_value_crashes_a_form_of_the_team(study, owner, owner_client, crashes):
    furnish(study, owner, with_model=False)
    posted = try_every_form(owner_client, [reverse("studies"), reverse("overview", args=[study.id])], crashes)
    assert crashes.found == {}
    assert posted >= {"exports", "tokens", "models"}


def test_no_value_crashes_a_form_of_a_participant_or_a_stranger(study, crashes):
    enter, resume, home = (
        reverse(name, args=[study.join_code]) for name in ("enter", "resume", "participant-home")
    )
    posted = try_every_form(Client(), [enter, resume, reverse("login")], crashes)
    participant = Client()
    participant.cookies[f"plurivox-{study.id}"] = add_participant(study).token
    posted |= try_every_form(participant, [enter, home], crashes)
    assert crashes.found == {}
    assert posted >= {"enter", "resume", "login", "withdraw"}
