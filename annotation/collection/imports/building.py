"""Making a closed study that holds the votes of a file."""

import re
from collections import Counter
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone
from django.utils.text import slugify

from annotation.collection.judging import ap_rule, judge
from annotation.collection.models import Batch, Participant, Slot, Vote
from annotation.collection.vote_table import ROWS_AT_ONCE, load_votes
from annotation.studies.models import Item, Question, Study
from annotation.studies.presets import create_study
from modeling.errors import InputError
from modeling.quality.attention import ApRule, judge_batches
from modeling.tables.answers import label_numbers
from modeling.tables.votes import Votes

MAX_ROWS = 1_000_000
MAX_SCREENS = 32_767  # In one batch.
USE_ANALYZE = "`plurivox analyze` can read these files."


def check_fits(votes: Votes) -> None:
    if len(votes.value) > MAX_ROWS or np.bincount(votes.batch).max() > MAX_SCREENS:
        raise InputError(f"A study takes {MAX_ROWS:,} answers, {MAX_SCREENS:,} in a batch. {USE_ANALYZE}")
    if max(map(len, votes.items)) > 520:
        raise InputError("An item's name is longer than 520 characters.")
    labels = [label for question in votes.questions for label in (question.name, *question.labels)]
    if "\0" in "".join([*votes.items, *votes.annotators, *labels]):
        raise InputError("A name or label holds a NUL character.")


def study_notes(votes: Votes) -> list[str]:
    """How the study will differ from the files."""
    notes = []
    if any(asked.labels and asked.scale == "interval" for asked in votes.questions):
        notes.append(
            "In a study, labels on an interval scale become the numbers they stand for. That keeps alpha, "
            "but numbers have no kappa and no RE. For those, make the scale ordinal."
        )
    if not _can_be_pseudonyms(votes.annotators):
        notes.append("In the study, people are numbered: person-0001 and so on.")
    return notes


def _with_intervals_as_numbers(votes: Votes) -> Votes:
    """A study's only interval question is the slider. As an ordered scale, it would get another alpha."""
    questions, value, expected = list(votes.questions), votes.value.copy(), votes.expected.copy()
    for index, asked in enumerate(votes.questions):
        if asked.labels and asked.scale == "interval":
            numbers = np.array(label_numbers(asked.labels))
            for column in (value, expected):
                rows = (votes.question == index) & ~np.isnan(column)
                column[rows] = numbers[column[rows].astype(int)]
            step = float(np.ptp(numbers)) / max(1, len(numbers) - 1)
            questions[index] = replace(asked, labels=(), tolerance=asked.tolerance * step)
    return replace(votes, questions=tuple(questions), value=value, expected=expected)


@transaction.atomic
def build_study(owner: User, name: str, votes: Votes, **settings: Any) -> Study:
    """Refuses votes on which the study would give other verdicts than `plurivox analyze` does."""
    check_fits(votes)
    verdicts = judge_batches(votes, ApRule())
    votes, controls = _with_intervals_as_numbers(votes), verdicts.controls_required
    study = create_study(
        owner,
        name,
        status=Study.Status.CLOSED,
        closed_on=timezone.localdate(),
        controls=controls,
        controls_to_pass=controls - controls * ApRule.misses // ApRule.per,
        repeats=verdicts.repeats_required,
        retrain_hours=0,
        **settings,
    )
    study.questions.all().delete()
    questions = _questions(study, votes)
    _fill(votes, _batches(study, votes), _items(study, votes, questions), questions)
    stored = judge_batches(load_votes(study, study.batches.all()).votes, ap_rule(study))
    if stored.codes != verdicts.codes:
        raise InputError(f"A study would not give these batches the same verdicts. {USE_ANALYZE}")
    judge(study, study.batches.all())
    return study


def _questions(study: Study, votes: Votes) -> list[Question]:
    names = [slugify(question.name)[:40] for question in votes.questions]
    if "" in names or len(set(names)) < len(names):
        names = [f"{number}-{name}"[:40] for number, name in enumerate(names, start=1)]
    questions = []
    for index, (name, asked) in enumerate(zip(names, votes.questions, strict=True)):
        question = Question(study=study, name=name, prompt={"en": asked.name}, tolerance=asked.tolerance)
        if asked.labels:
            question.kind = Question.Kind.CHOICE if asked.scale == "nominal" else Question.Kind.SCALE
            question.labels, question.translations = list(asked.labels), {"en": list(asked.labels)}
        else:
            question.kind = Question.Kind.SLIDER
            given = votes.value[(votes.question == index) & ~np.isnan(votes.value)]
            if given.size:
                question.minimum, question.maximum = float(given.min()), float(given.max())
        questions.append(question)
    return Question.objects.bulk_create(questions)


def _items(study: Study, votes: Votes, questions: list[Question]) -> list[Item]:
    items = [Item(study=study, name=name) for name in votes.items]
    for row in np.flatnonzero(~np.isnan(votes.expected)).tolist():
        item, question, answer = items[votes.item[row]], questions[votes.question[row]], votes.expected[row]
        item.expected = item.expected or {}
        if (
            item.expected.setdefault(question.name, int(answer) if question.labels else float(answer))
            != answer
        ):
            raise InputError(f"The control “{item.name}” has two expected answers.")
    return Item.objects.bulk_create(items, batch_size=1000)


def _can_be_pseudonyms(names: list[str]) -> bool:
    """A pseudonym is part of the address of its person's page."""
    return all(re.fullmatch(r"[-\w]{1,20}", name, re.ASCII) for name in names)


def _batches(study: Study, votes: Votes) -> dict[int, Batch]:
    names = votes.annotators
    if not _can_be_pseudonyms(names):
        names = [f"person-{number:04}" for number in range(1, len(names) + 1)]
    people = {at: Participant(study=study, pseudonym=names[at]) for at in np.unique(votes.annotator).tolist()}
    Participant.objects.bulk_create(people.values(), batch_size=1000)
    now, had, batches = timezone.now(), Counter[int](), {}
    for at, person in enumerate(votes.batch_annotators().tolist()):
        if person >= 0:
            had[person] += 1
            batches[at] = Batch(
                study=study,
                participant=people[person],
                number=had[person],
                date=study.today(),
                started_at=now,
                expires_at=now,
                ended_at=now,
                finished=bool(votes.finished[at]),
                origin=Batch.Origin.FILE if votes.batched else Batch.Origin.UNBATCHED,
            )
    Batch.objects.bulk_create(batches.values(), batch_size=1000)
    return batches


def _fill(votes: Votes, batches: dict[int, Batch], items: list[Item], questions: list[Question]) -> None:
    order = np.lexsort((votes.position, votes.batch))
    runs = iter(np.split(order, np.flatnonzero(np.diff(votes.batch[order])) + 1))
    while some := list(islice(runs, max(1, ROWS_AT_ONCE * len(batches) // len(order)))):
        slots: list[Slot] = []
        answers = []
        for rows in some:
            # A screen holds the nth answer to each question about one item.
            screens: dict[tuple[int, int, bool, bool], Slot] = {}
            times = Counter[tuple[int, int]]()
            for row in rows.tolist():
                item, question, value = int(votes.item[row]), int(votes.question[row]), votes.value[row]
                times[item, question] += 1
                control, excluded = not np.isnan(votes.expected[row]), bool(votes.excluded[row])
                key = (item, times[item, question], control, excluded)
                if key not in screens:
                    plain = Slot.Role.REPEAT if key[1] > 1 and votes.batched else Slot.Role.ORDINARY
                    screens[key] = Slot(
                        batch=batches[votes.batch[row]],
                        position=len(screens) + 1,
                        item=items[item],
                        role=Slot.Role.CONTROL if control else plain,
                        seen_before=excluded,
                        skipped=bool(np.isnan(value)),
                    )
                answers.append(
                    Vote(
                        slot=screens[key],
                        question=questions[question],
                        value=None if np.isnan(value) else float(value),
                        milliseconds=round(min(votes.seconds[row], 2e6) * 1000)
                        if votes.seconds[row] > 0
                        else 0,
                    )
                )
            slots += screens.values()
        Slot.objects.bulk_create(slots, batch_size=1000)
        Vote.objects.bulk_create(answers, batch_size=1000)
