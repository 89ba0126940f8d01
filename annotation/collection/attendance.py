"""Who came and when, how their batches went, and which items are short of votes."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from itertools import takewhile

import numpy as np
from django.db.models import Count, F, Q, QuerySet

from annotation.collection.models import Batch, Participant
from annotation.studies.models import ItemQuerySet, Study
from annotation.studies.schedule import remaining_dates, working_days

DEVICES = {"phone": "Phone", "laptop": "Laptop", "both": "Phone and laptop", "": "Not recorded"}
CAUSES = {
    "unfinished": "Not finished",
    "skips": "Too many skips",
    "few_checks": "Too few checks answered",
    "controls": "Too many controls missed",
    "repeat": "The answers to a repeated item differ",
}


@dataclass(frozen=True)
class Standing:
    label: str
    sign: str  # So that colour is never the only cue.
    tone: str = ""


STANDINGS = PASSED, FAILED, UNFINISHED, OPEN, FINISHED, EXCLUDED = (
    Standing("Passed", "✓", "good"),
    Standing("Failed AP", "✕", "warn"),
    Standing("Not finished", "○"),
    Standing("Under way", "…", "accent"),
    Standing("Finished", "●", "accent"),
    Standing("Excluded", "⊘", "bad"),
)


@dataclass(frozen=True)
class Timing:
    """The quartiles are seconds from opening a batch to its last answer."""

    device: str
    batches: int
    passed: int
    low: float
    median: float
    high: float


@dataclass(frozen=True)
class Day:
    date: date
    minimum: int
    number: int | None = None
    started: int = 0
    finished: int = 0
    passed: int = 0
    upcoming: int | None = None  # Today's number, while nobody has started.

    @property
    def short(self) -> int:
        return max(0, self.minimum - self.finished)


def days_so_far(study: Study) -> list[Day]:
    """Every working day up to today, also those on which nobody came. Excluded batches do not count."""
    kept = Q(excluded="", participant__excluded="")
    counted = (
        study.batches.filter(day__isnull=False)
        .values_list("date", "day__number")
        .annotate(
            begun=Count("id", kept),
            done=Count("id", kept & Q(finished=True)),
            good=Count("id", kept & Q(passed=True)),
        )
    )
    days = {row[0]: Day(row[0], study.daily_minimum, *row[1:]) for row in counted}
    if study.starts_on and study.status not in (Study.Status.DRAFT, Study.Status.PILOT):
        running = study.status == Study.Status.OPEN and remaining_dates(study)
        last = study.today() if running else max(days, default=date.min)
        for day in takewhile(lambda day: day <= last, working_days(study, study.starts_on)):
            days.setdefault(day, Day(day, study.daily_minimum))
        if running and last in days and not days[last].number:
            days[last] = Day(last, study.daily_minimum, upcoming=study.days.filter(date__lt=last).count() + 1)
    return [days[day] for day in sorted(days)]


def people(study: Study) -> QuerySet[Participant]:
    return study.participants.filter(kind=Participant.Kind.MAIN).order_by("pseudonym")


def standing(batch: Batch, person: Participant) -> Standing:
    if batch.excluded or person.excluded:
        return EXCLUDED
    if batch.passed is None:
        return FINISHED if batch.finished else OPEN
    return PASSED if batch.passed else FAILED if batch.finished else UNFINISHED


def grid(shown: list[Participant], days: list[Day]) -> list[tuple[Participant, int, list[Standing | None]]]:
    """Each person, how many batches they have finished, and how they stand on each of the days."""
    batches: dict[int, dict[date, Batch]] = defaultdict(dict)
    needed = ("participant", "date", "finished", "passed", "excluded")
    for batch in Batch.objects.filter(participant__in=shown).only(*needed):
        batches[batch.participant_id][batch.date] = batch
    rows = []
    for person in shown:
        own = batches[person.id]
        cells = [standing(own[day.date], person) if day.date in own else None for day in days]
        rows.append((person, sum(batch.finished for batch in own.values()), cells))
    return rows


def failures(study: Study) -> list[tuple[str, int]]:
    """How many batches did not pass for each cause, the commonest first."""
    failed = study.batches.all().included().filter(passed=False)
    counts = failed.values_list("verdict").annotate(count=Count("id")).order_by("-count", "verdict")
    return [(CAUSES[verdict], count) for verdict, count in counts]


def timings(study: Study) -> list[Timing]:
    """For the finished batches: all of them, then those of each kind of device."""
    finished = study.batches.all().included().filter(finished=True)
    rows = list(finished.values_list("device", "passed", F("ended_at") - F("started_at")))
    groups = {"All": rows} | {name: [row for row in rows if row[0] == key] for key, name in DEVICES.items()}
    return [
        Timing(
            name,
            len(group),
            sum(bool(passed) for _, passed, _ in group),
            *np.percentile([row[2].total_seconds() for row in group], [25, 50, 75]).tolist(),
        )
        for name, group in groups.items()
        if group
    ]


def due_items(study: Study) -> ItemQuerySet:
    """Those that could have votes by now: on a calendar, the sets of the days that have begun."""
    items = study.items.all().in_use()
    return items.filter(day__lte=study.days.count()) if study.dealing == Study.Dealing.CALENDAR else items


def coverage(study: Study) -> list[tuple[int, int]]:
    """Each number of usable votes, and how many of the due items have it."""
    return list(due_items(study).values_list("usable").annotate(Count("id")).order_by("usable"))


def votes_due(study: Study) -> int:
    """What a day at the minimum would give an item or, with adaptive dealing, what every item must get."""
    return study.first_votes if study.dealing == Study.Dealing.ADAPTIVE else study.daily_minimum


def under_covered(study: Study) -> ItemQuerySet:
    """The due items with fewer usable votes than are due, the fewest first."""
    return due_items(study).filter(usable__lt=votes_due(study)).order_by("usable", "id")
