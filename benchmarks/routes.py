"""Asking a furnished study for every route, in this process. Set Django up before importing this."""

import json
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from typing import Any

from django.contrib.auth.models import User
from django.db import connection
from django.test import Client
from django.urls import reverse

from annotation.api.tokens import issue_token
from annotation.collection.dealing import open_batch
from annotation.collection.models import Participant
from annotation.collection.recruiting.models import Reminder
from annotation.collection.views.visits import cookie_name
from annotation.collection.voting import Ticket
from annotation.jobs.queue import enqueue
from annotation.results.analyses import refresh_analysis
from annotation.studies.models import Study
from benchmarks.addresses import addresses
from benchmarks.furnishing import Size, furnished_study, grow_to
from modeling.reports.blocks import Figure, from_json
from modeling.reports.model_report import SECTIONS
from tests.learning.backbones import tiny_backbone

QUERIES = {
    "items": ["show=controls", "show=unboxed", "search=item-11", "page=999999"],
    "people": ["find=a"],
    "batches": ["show=failed"],
    "models": [f"section={section}" for section in SECTIONS],
}


@dataclass(frozen=True)
class Timing:
    """Times are milliseconds. The CPU time is this process's, so it leaves out PostgreSQL's."""

    name: str
    status: int
    queries: int
    wall: float
    cpu: float
    first_cpu: float


class Visitor:
    """The study's owner, who is an operator too. At participants' addresses, a participant."""

    def __init__(self, study: Study) -> None:
        self.study, self.owner = study, study.team.get(role="owner").user
        self.participant = Reminder.objects.get(participant__study=study).participant
        token = issue_token(self.owner, "benchmark")
        self.client = Client(headers={"Host": "localhost", "Authorization": f"Bearer {token}"})
        self.client.force_login(self.owner)
        self.phone = Client(headers={"Host": "localhost"})
        self.become(self.participant)

    def become(self, participant: Participant) -> None:
        self.phone.cookies[cookie_name(self.study.id, test=False)] = participant.token

    def ask(self, name: str, path: str, data: Any = None, **options: Any) -> Timing:
        """A POST if there is `data`. The whole body is read."""
        client, queries = self.phone if path.startswith(("/s/", "/m/", "/votes")) else self.client, []

        def counted(execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
            queries.append(sql)
            return execute(sql, *rest)

        with connection.execute_wrapper(counted):
            wall, cpu = time.perf_counter(), time.process_time()
            response = client.get(path) if data is None else client.post(path, data, **options)
            response.getvalue()
            wall, cpu = 1000 * (time.perf_counter() - wall), 1000 * (time.process_time() - cpu)
        if response.status_code >= (500 if data is None else 400):
            raise RuntimeError(f"{name} answered {response.status_code}.")
        return Timing(name, response.status_code, len(queries), wall, cpu, cpu)

    def addresses(self) -> Iterator[tuple[str, str]]:
        """Each route, and the tabs, filters and downloads of those that have them."""
        queries = QUERIES | {"results": list(self._result_queries())}
        for name, _, path in addresses(self.study):
            yield name, path
            for query in queries.get(name, ()):
                yield f"{name}?{query}", f"{path}?{query}"

    def _result_queries(self) -> Iterator[str]:
        yield from ("section=items", "section=items&order=name&page=999999")
        for section in self.study.analyses.get(automatic=True).sections.all():
            yield f"section={section.key}"
            figures = (block for block in from_json(section.blocks) if isinstance(block, Figure))
            for figure in figures:
                yield f"section={section.key}&download={figure.key}.pdf"

    def pages(self, runs: int) -> Iterator[Timing]:
        """Medians of the `runs` that follow a first one. Routes that take no GET are left out."""
        for name, path in self.addresses():
            first = self.ask(name, path)
            if first.status != 405:
                later = [self.ask(name, path) for _ in range(runs)]
                wall, cpu = median(each.wall for each in later), median(each.cpu for each in later)
                yield replace(later[-1], wall=wall, cpu=cpu, first_cpu=first.cpu)

    def changes(self) -> Iterator[Timing]:
        """The main POSTs, once each, and committed."""
        study = self.study

        def post(title: str, route: str, *parts: object, **data: object) -> Timing:
            return self.ask(f"POST {title}", reverse(route, args=[study.id, *parts]), data)

        for dealing in Study.Dealing.values:
            Study.objects.filter(id=study.id).update(dealing=dealing)
            yield from self._labelling(dealing)
        yield self.ask("overview, adaptive", reverse("overview", args=[study.id]))
        Study.objects.filter(id=study.id).update(dealing=study.dealing)
        item, pseudonym = (
            study.items.filter(expected__isnull=True).latest("id").id,
            self.participant.pseudonym,
        )
        yield post("exclude an item", "item-exclusion", item, reason="Blurred")
        yield post("bring an item back", "item-exclusion", item, restore="")
        yield post("make a control", "item-expected", item, **{f"expected_{study.questions.get().id}": 0})
        yield post("exclude a person", "exclusion", pseudonym, reason="Asked to")
        yield post("bring a person back", "exclusion", pseudonym, bring_back="")
        yield post("pause", "status", change="pause")
        yield post("reopen", "status", change="open")
        yield post("copy the study", "copy-study")
        copied = Study.objects.latest("id")
        yield self.ask("POST open the copy", reverse("status", args=[copied.id]), {"change": "open"})
        if not Study.objects.filter(id=copied.id, status=Study.Status.OPEN).exists():
            raise RuntimeError("The copy did not open.")

    def _labelling(self, dealing: str) -> Iterator[Timing]:
        waiting = self.study.participants.filter(kind="main").exclude(batches__date=self.study.today())
        participant = waiting.latest("id")
        self.become(participant)
        yield self.ask(f"deal a batch, {dealing}", reverse("enter", args=[self.study.join_code]))
        if not (batch := open_batch(participant)):
            raise RuntimeError(f"No batch was dealt with {dealing} dealing.")
        ticket = Ticket.of(batch, list(self.study.questions.all())).signed()
        positions = batch.slots.order_by("position").values_list("position", flat=True)
        votes = [{"position": at, "revision": 0, "milliseconds": 2000, "values": [0]} for at in positions]
        for title, sent in (("a vote", {"votes": votes[:1]}), ("end a batch", {"votes": votes, "settle": 1})):
            body = json.dumps({"ticket": ticket, **sent})
            yield self.ask(
                f"POST {title}, {dealing}", reverse("votes"), body, content_type="application/json"
            )
        self.become(self.participant)


def furnish(days: int, people: int, folder: Path) -> int:
    owner = User.objects.create(username=f"owner-{days}", is_staff=True)
    return furnished_study(owner, Size(days, people), str(tiny_backbone(folder / "backbone"))).id


def have_analysed(study_id: int, patience: float) -> None:
    """By the worker of a server that is running."""
    Study.objects.get(id=study_id).analyses.filter(automatic=True).delete()
    job, deadline = enqueue(refresh_analysis, study_id=study_id), time.monotonic() + patience
    while not job.is_finished and time.monotonic() < deadline:
        time.sleep(0.2)
        job.refresh_from_db()
    if job.status != job.Status.DONE:
        raise RuntimeError(f"The analysis is {job.status}. {job.message}")


def grow(study_id: int, items: int) -> None:
    grow_to(Study.objects.get(id=study_id), items)


def measure(study_id: int, runs: int) -> list[dict[str, Any]]:
    visitor = Visitor(Study.objects.get(id=study_id))
    return [vars(timing) for timing in (*visitor.pages(runs), *visitor.changes())]
