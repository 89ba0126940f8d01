"""The pilot: a few people label everything, and what they agree on can serve as controls."""

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, partial
from statistics import median_low

from django.db import transaction
from django.db.models import Count, Exists, OuterRef

from annotation.collection.models import Participant, Slot, Vote
from annotation.collection.vote_table import load_votes
from annotation.studies.editing import set_expected
from annotation.studies.models import OUT_OF_USE, Question, Study
from annotation.studies.planning import across_answers, lock, readiness
from modeling.errors import InputError

MARGIN = 1e-9  # For binary fractions, as in AP.
Answer = tuple[int, float | None]  # A question's index, and None for a skip.


@dataclass(frozen=True)
class Proposal:
    item_id: int
    expected: dict[str, float]  # {question name: answer}
    votes: dict[str, Counter[float]]
    agree: int  # On the question with the least agreement.
    people: int  # Who answered or skipped it.

    @property
    def key(self) -> str:
        """It names the answers too, so that nobody accepts one that changed after they looked."""
        return ":".join(f"{part:.15g}" for part in (self.item_id, *self.expected.values()))


@transaction.atomic
def start_pilot(study: Study) -> None:
    if lock(study).status not in (Study.Status.DRAFT, Study.Status.PILOT):
        raise InputError("A pilot comes before the study opens, and this one has opened.")
    if not (study.questions.exists() and study.items.in_use().exists()):
        raise InputError("A pilot needs a question and at least one item.")
    study.status = Study.Status.PILOT
    study.save(update_fields=["status"])


@transaction.atomic
def end_pilot(study: Study) -> None:
    """Back to a draft. The votes stay, and starting again goes on where each person stopped."""
    if lock(study).status == Study.Status.PILOT:
        study.status = Study.Status.DRAFT
        study.save(update_fields=["status"])


def progress(study: Study) -> list[tuple[Participant, int]]:
    """Each of its participants, and how many of the items in use they have answered or skipped."""
    people = study.participants.filter(kind=Participant.Kind.PILOT).order_by("id")
    slots = Slot.objects.filter(batch__participant__in=people).exclude(
        item__in=study.items.filter(OUT_OF_USE)
    )
    answered = slots.filter(Exists(Vote.objects.filter(slot=OuterRef("id"))))
    done = dict(answered.values_list("batch__participant").annotate(Count("id")))
    return [(person, done.get(person.id, 0)) for person in people]


def must_agree(study: Study, people: int) -> int:
    """With more people than planned, the same share of them, rounded up."""
    return max(study.pilot_agree, math.ceil(people * study.pilot_agree / study.pilot_size))


def agreed_answer(question: Question, values: list[float]) -> tuple[float, int]:
    """The answer that would pass the most of these votes as a control, and how many it would.

    Two equally large camps with no vote in common agree on nothing.
    """
    reach = {Question.Kind.SLIDER: question.tolerance, Question.Kind.SCALE: question.tolerance // 1}.get(
        Question.Kind(question.kind), 0
    )
    values = sorted(values)
    camps = [values[at : bisect_right(values, low + 2 * reach + MARGIN)] for at, low in enumerate(values)]
    size = max(map(len, camps), default=0)
    largest = [camp for camp in camps if len(camp) == size]
    if not largest or largest[0][-1] < largest[-1][0]:
        return math.nan, 0
    camp = min(largest, key=lambda camp: camp[-1] - camp[0])
    answer = min(max(median_low(camp), camp[-1] - reach), camp[0] + reach)
    return (round(answer, 10) if question.kind == Question.Kind.SLIDER else int(answer)), size


def proposals(study: Study) -> list[Proposal]:
    """Items that are not controls yet and on whose every question the pilot agrees, best agreed first."""
    questions = list(study.questions.all())
    table = load_votes(study, study.batches.all().filter(participant__kind=Participant.Kind.PILOT))
    votes = table.votes.take(~table.votes.excluded)
    votes = votes.take(votes.value.argsort())
    given: dict[int, list[Answer]] = defaultdict(list)
    rows = zip(votes.item.tolist(), votes.question.tolist(), votes.value.tolist(), strict=True)
    for item, question, value in rows:
        given[table.item_ids[item]].append((question, None if math.isnan(value) else value))
    # A few people give few different sets of answers.
    agreement = cache(partial(_agreement, study, questions))
    found = [
        Proposal(item, *agreed)
        for item in study.items.in_use().filter(expected__isnull=True).values_list("id", flat=True)
        if item in given and (agreed := agreement(tuple(given[item])))
    ]
    return sorted(found, key=lambda each: (-each.agree / each.people, -each.agree, each.item_id))


def _agreement(
    study: Study, questions: list[Question], given: tuple[Answer, ...]
) -> tuple[dict[str, float], dict[str, Counter[float]], int, int] | None:
    """A Proposal's fields after its item."""
    # A skip counts against an item: a control should be one that people are willing to answer.
    people = sum(asked == 0 for asked, _ in given)
    answers = {
        question: [value for asked, value in given if asked == index and value is not None]
        for index, question in enumerate(questions)
    }
    agreed = {question.name: agreed_answer(question, values) for question, values in answers.items()}
    agree = min(count for _, count in agreed.values())
    if agree < must_agree(study, people):
        return None
    expected = {name: answer for name, (answer, _) in agreed.items()}
    votes = {question.name: Counter(values) for question, values in answers.items()}
    return expected, votes, agree, people


def suggested(study: Study, proposed: list[Proposal]) -> set[int]:
    """As many as the study still needs: the best agreed of each answer in turn."""
    ready = readiness(study)
    present = study.items.controls().values_list("expected", flat=True)
    candidates = {each.item_id: each.expected for each in proposed}
    return set(across_answers(candidates, ready.controls_needed - ready.controls, filter(None, present)))


def accept(study: Study, keys: Collection[str]) -> int:
    """Make controls of the proposals with these keys, all or none, and return how many."""
    if not (wanted := set(keys)):
        raise InputError("Tick the items that should become controls.")
    chosen = {each.item_id: each.expected for each in proposals(study) if each.key in wanted}
    if len(chosen) < len(wanted):
        raise InputError("The proposals changed while you were looking, so nothing was saved. Look again.")
    set_expected(study, chosen)
    return len(chosen)
