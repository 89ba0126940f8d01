"""A study's plan for each way of dealing, and when a running study is expected to finish."""

import math
from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import islice

from django.db import transaction
from django.db.models import Count, Q

from annotation.collection.dealing import still_asked
from annotation.collection.models import Participant, Slot
from annotation.collection.settling import PASSED, answer_count, is_ordered, tallies
from annotation.studies.answers import answer_range
from annotation.studies.models import MAX_EXTRA_DAYS, OUT_OF_USE, Question, Study
from annotation.studies.planning import UNRESERVED, lock
from annotation.studies.revising import save_settings
from annotation.studies.schedule import remaining_dates, working_days
from modeling.errors import InputError
from modeling.quality import planner
from modeling.quality.planner import Forecast, Opinions

SAMPLED_ANSWERS = 300  # Items times questions, to measure opinions on.
FEWEST_BATCHES = 10  # Judged, to tell the pace from.
RECENT_DAYS = 10
USUAL_PASS_RATE = 0.5  # About what AP kept in the paper.
FURTHEST = 3650  # Study days, beyond which no date is given.


@dataclass(frozen=True)
class Pace:
    people: float  # Who start a batch on a study day.
    pass_rate: float

    @property
    def batches(self) -> float:
        """Usable ones, a day."""
        return self.people * self.pass_rate


def pace_so_far(study: Study) -> Pace | None:
    """Over the latest days on which somebody came. Today is left out, because more may come."""
    days = study.days.filter(date__lt=study.today()).order_by("-number")[:RECENT_DAYS]
    judged = study.batches.filter(day__in=days, passed__isnull=False)
    kept = Q(passed=True, excluded="", participant__excluded="")
    counts = judged.aggregate(all=Count("id"), kept=Count("id", kept), days=Count("day", distinct=True))
    if counts["all"] < FEWEST_BATCHES:
        return None
    return Pace(counts["all"] / counts["days"], counts["kept"] / counts["all"])


def opinions_of(study: Study, questions: list[Question]) -> tuple[tuple[Opinions, ...], str]:
    """How far people differ, and where that is known from: "study", "pilot" or "usual"."""
    sample = max(SAMPLED_ANSWERS // len(questions), 2 * planner.FEWEST_ITEMS)
    # Items are given their days at random.
    voted = study.items.filter(UNRESERVED, usable__gte=min(3, study.first_votes)).order_by("day")
    # The pilot goes through the items in one order, so its first batches overlap the most.
    piloted = Slot.objects.filter(
        batch__in=study.batches.filter(participant__kind=Participant.Kind.PILOT, number__lte=10)
    ).order_by("batch__number", "batch_id")
    sources = {
        "study": (voted.values_list("id", flat=True), PASSED),
        "pilot": (
            piloted.values_list("item_id", flat=True),
            Q(slot__batch__participant__kind=Participant.Kind.PILOT),
        ),
    }
    # Later votes go to the contested items, and would overstate how far people differ.
    first = study.first_votes if study.dealing == Study.Dealing.ADAPTIVE else None
    for source, (items, batches) in sources.items():
        counted = tallies(questions, sorted(set(items[:sample])), batches, first)
        if len(found := tuple(filter(None, map(Opinions.measured, counted)))) == len(questions):
            return found, source
    return tuple(Opinions.usual(answer_count(each), is_ordered(each)) for each in questions), "usual"


@dataclass(frozen=True)
class Plan:
    dealing: Study.Dealing
    days: int  # From the study's first.
    shortest: int  # The days that the items alone give a study.
    last_date: date | None
    votes: float  # Usable ones, on the average item.
    most_votes: int
    precision: list[str]  # A sentence for each question.

    @property
    def possible(self) -> bool:
        return self.days - self.shortest <= MAX_EXTRA_DAYS


def plans(
    study: Study,
    questions: list[Question],
    opinions: tuple[Opinions, ...],
    items: int,
    pace: Pace,
    votes: int,
) -> list[Plan]:
    """One for each way of dealing. Calendar and balanced aim at `votes` usable votes an item."""
    shortest = math.ceil(items / study.batch_size)
    per_batch = study.batch_size - study.controls
    ordinary = max(items - shortest * study.controls, 1)
    # A calendar deals whole sets, the last one filled up, and gives each a day.
    round_batches = {Study.Dealing.CALENDAR: shortest, Study.Dealing.BALANCED: max(ordinary / per_batch, 1)}
    found = []
    for dealing in Study.Dealing:
        if dealing == Study.Dealing.ADAPTIVE:
            forecast = planner.adaptive(opinions, study.first_votes)
            batches = planner.batches_to_go(forecast, {0: ordinary}, per_batch)
            # More than the rule asks for, because the last batches are filled up with stopped items.
            days, mean = _days(batches, pace), batches * min(per_batch / ordinary, 1)
        else:
            days = _days(votes * round_batches[dealing], pace)
            days = max(days, shortest) if dealing == Study.Dealing.CALENDAR else days
            mean = days * pace.batches / round_batches[dealing]
            forecast = planner.fixed(opinions, mean)
        sentences = _precision(questions, forecast)
        last = date_of_day(study, days)
        found.append(Plan(dealing, days, shortest, last, mean, max(forecast.votes), sentences))
    return found


def _days(batches: float, pace: Pace) -> int:
    return max(1, math.ceil(round(batches / pace.batches, 6)))


def _precision(questions: list[Question], forecast: Forecast) -> list[str]:
    sentences = []
    for question, precision in zip(questions, forecast.precision, strict=True):
        which = f" for “{question}”" if len(questions) > 1 else ""
        if is_ordered(question):
            low, high, whole = answer_range(question)
            margin = f"{float(f'{precision * (high - low):.2g}'):,g}{' steps' if whole else ''}"
            sentences.append(f"19 in 20 mean ratings{which} will be within {margin} of the whole crowd’s.")
        else:
            share = min(precision, 0.99)
            sentences.append(f"About {share:.0%} of items will get the whole crowd’s leading label{which}.")
    return sentences


def date_of_day(study: Study, number: int) -> date | None:
    """The date of a day that has not begun, if somebody comes on each working day."""
    last, today = study.days.last(), study.today()
    ahead = number - (last.number if last else 0)
    if not 0 < ahead <= FURTHEST:
        return None
    first = today + timedelta(days=bool(last and last.date >= today))
    return next(islice(working_days(study, first), ahead - 1, None), None)


@transaction.atomic
def apply_plan(study: Study, dealing: str, days: int) -> int:
    """Set the way of dealing and the number of days, and return the days that the study then has."""
    study = lock(study)
    shortest = study.planned_days or math.ceil(study.items.count_in_use() / study.batch_size)
    if not shortest:
        raise InputError("Add the items first: a study’s days are counted from them.")
    if days - shortest > MAX_EXTRA_DAYS:
        raise InputError(f"A study can have at most {MAX_EXTRA_DAYS:,} days more than its items fill.")
    changed = ["extra_days", *["dealing"] * (dealing != study.dealing)]
    study.dealing, study.extra_days = dealing, max(days, study.days.count(), shortest) - shortest
    save_settings(study, changed)
    return shortest + study.extra_days


@dataclass(frozen=True)
class Outlook:
    """Where an open study is heading. Without a pace there is no forecast."""

    pace: Pace | None
    finish: date | None = None
    votes: float = 0  # Usable ones on the average item, by the last day. Not for adaptive dealing.
    items: int = 0  # The rest is for adaptive dealing.
    asked: int = 0
    close: int = 0
    done: bool = False
    days_short: int = 0

    @property
    def settled(self) -> int:
        return self.items - self.asked - self.close


def outlook(study: Study) -> Outlook:
    pace = pace_so_far(study)
    if study.dealing == Study.Dealing.ADAPTIVE:
        return _adaptive_outlook(study, pace)
    if not pace or not (dates := remaining_dates(study)):
        return Outlook(pace)
    earlier = study.batches.all().included().filter(date__lt=study.today(), day__isnull=False)
    passed = earlier.filter(passed=True).count()
    return Outlook(pace, dates[-1], (passed + len(dates) * pace.batches) / max(study.planned_days, 1))


def _adaptive_outlook(study: Study, pace: Pace | None) -> Outlook:
    ordinary = study.items.filter(UNRESERVED)
    unsettled = ordinary.filter(settled__isnull=True).values_list("usable").annotate(Count("id"))
    # With any further condition, SQLite passes over the small index of these and reads every item.
    unused = study.items.filter(OUT_OF_USE).values_list("reserved", "settled", "usable")
    out = [(settled, usable) for reserved, settled, usable in unused if not reserved]
    asked = Counter(dict(unsettled)) - Counter(usable for settled, usable in out if settled is None)
    done = not asked and not still_asked(study, study.items.in_use())
    finish, days_short = None, 0
    if pace and pace.batches and not done and (questions := list(study.questions.all())):
        forecast = planner.adaptive(opinions_of(study, questions)[0], study.first_votes)
        batches = planner.batches_to_go(forecast, asked, study.batch_size - study.controls)
        # Today's votes are in `asked` already, so they are added back to count today as a whole day.
        today = study.batches.all().included().filter(date=study.today()).exclude(passed=False).count()
        past = study.days.filter(date__lt=study.today()).count()
        last = past + _days(batches + min(today, pace.batches), pace)
        finish = study.today() if last <= study.days.count() else date_of_day(study, last)
        days_short = max(0, last - study.length)
    items = ordinary.count() - len(out)
    close = ordinary.filter(settled=False).count() - sum(settled is False for settled, _ in out)
    return Outlook(pace, finish, 0, items, asked.total(), close, done, days_short)
