"""A list of people who each get a personal link."""

import re
from dataclasses import asdict, dataclass
from functools import partial

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.db.models import QuerySet

from annotation.collection.recruiting.mail import send, study_link
from annotation.collection.recruiting.models import Person, Source
from annotation.jobs.queue import Run, job
from annotation.studies import audit
from annotation.studies.models import Study
from annotation.studies.planning import lock
from modeling.errors import InputError
from modeling.tables.reading import read_table

MAX_PEOPLE = 5_000
MAX_BYTES = 2_000_000
TITLES = {
    "name": ["full name", "student", "student name", "nombre"],
    "first name": ["given name"],
    "last name": ["surname", "family name", "apellido", "apellidos"],
    "email": ["email address", "mail", "correo", "correo electrónico"],
    "id": ["student id", "student number", "id number"],
}
ALIASES = {alias: title for title, aliases in TITLES.items() for alias in aliases}
SEPARATORS = re.compile(r"[\t,;<>]")


@dataclass(frozen=True)
class Entry:
    name: str
    email: str
    outside_id: str = ""


def read_file(data: bytes, name: str) -> list[Entry]:
    if len(data) > MAX_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_BYTES // 10**6} MB.")
    table = read_table(data, name, known=list(TITLES), aliases=ALIASES)
    _require_room(len(table))
    entries = []
    for line, row in table.rows():
        given = row.get("first name") or row.get("name", "")
        whole = f"{given} {row['last name']}" if "last name" in row else row.get("name") or given
        entries.append(_entry(f"{name}, row {line}", whole, row.get("email", ""), row.get("id", "")))
    return entries


def read_pasted(text: str) -> list[Entry]:
    """A table with its header, or a person on each line: a name, an address or both."""
    lines = text.strip().splitlines()
    _require_room(len(lines) - 1)
    first = {cell.strip(' "').lower().replace("-", "") for cell in SEPARATORS.split("".join(lines[:1]))}
    if first & {*TITLES, *ALIASES} and "@" not in lines[0]:
        return read_file(text.encode(), "The list")
    entries = []
    for number, line in enumerate(lines, 1):
        words = [word.strip('"') for word in SEPARATORS.sub(" ", line).split()]
        addresses = [word for word in words if "@" in word]
        if len(addresses) > 1:
            raise InputError(f"Line {number} has {len(addresses)} addresses. Put one person on each line.")
        if words:
            name = " ".join(word for word in words if "@" not in word)
            entries.append(_entry(f"Line {number}", name, "".join(addresses), ""))
    return entries


def _entry(where: str, name: str, email: str, outside_id: str) -> Entry:
    entry = Entry(" ".join(name.split()), email, outside_id)
    if not any(map(str.isalnum, name + email + outside_id)):
        raise InputError(f"{where} has no name, address or id.")
    if len(entry.name) > 200 or len(email) > 254 or len(outside_id) > 64 or "\0" in name + outside_id:
        raise InputError(f"{where}: a name can have 200 characters of text, an address 254 and an id 64.")
    if email:
        try:
            validate_email(email)
        except ValidationError:
            raise InputError(f"{where}: “{email}” is not an e-mail address.") from None
    return entry


def _require_room(people: int) -> None:
    if people > MAX_PEOPLE:
        raise InputError(f"A roster can hold {MAX_PEOPLE:,} people.")


def on_roster(study: Study) -> QuerySet[Person]:
    return study.persons.filter(source=Source.ROSTER)


@transaction.atomic
def add_people(study: Study, entries: list[Entry]) -> int:
    """Add those who are not there yet, and say how many."""
    lock(study)
    present = [Entry(*row) for row in on_roster(study).values_list("name", "email", "outside_id")]
    seen = {mark for entry in present for mark in _marks(entry)}
    new = []
    for entry in entries:
        if not seen & _marks(entry):
            seen |= _marks(entry)
            new.append(Person(study=study, source=Source.ROSTER, **asdict(entry)))
    _require_room(len(present) + len(new))
    return len(Person.objects.bulk_create(new))


def _marks(entry: Entry) -> set[tuple[str, str]]:
    """Two people can share a name, so it tells them apart only where nothing else does."""
    marks = {("email", entry.email.casefold()), ("id", entry.outside_id)}
    return {mark for mark in marks if mark[1]} or {("name", entry.name.casefold())}


def removable(study: Study) -> QuerySet[Person]:
    """Those who have not joined and are owed no credit."""
    return on_roster(study).filter(participant=None, kept_days=[])


@transaction.atomic
def remove_person(person: Person, by: User) -> None:
    if not removable(person.study).filter(id=person.id).delete()[0]:
        raise InputError("Only someone who has not joined can be taken off the roster.")
    audit.record(person.study, by, "Took a person off the roster")


def uninvited(study: Study) -> QuerySet[Person]:
    return removable(study).filter(invited=False).exclude(email="")


@job(title="E-mail personal links")
def send_invitations(run: Run, study_id: int) -> None:
    study = Study.objects.filter(id=study_id).first()
    if not study:
        return
    people, refused = list(uninvited(study)), 0
    for done, person in enumerate(people):
        run.progress(done / len(people))
        row = Person.objects.filter(id=person.id)
        if row.update(invited=True):
            link, undo = study_link("invitation", study, person.key), partial(row.update, invited=False)
            if not send("invitation", person.email, study.language, undo=undo, study=study, link=link):
                undo()
                refused += 1
    if refused:
        raise InputError(f"The mail server refused {refused} of the addresses. They are listed as not sent.")
