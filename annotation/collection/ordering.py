"""The order in which a person sees the answers."""

import math

from annotation.studies.models import Question, Study
from annotation.studies.planning import lock

MAX_ORDERS = 100_000


def latin_row(size: int, row: int) -> list[int]:
    """A row of a balanced Latin square (Williams 1949), relabelled so that row 0 is 0, 1, 2, ….

    Over its rows each answer stands in each place, and after each other answer, equally often. An odd size
    needs twice as many rows, the second half being the first read backwards.
    """
    first = [(place + 1) // 2 if place % 2 else -(place // 2) % size for place in range(size)]
    order = [first.index((answer + row) % size) for answer in first]
    return order[::-1] if row % _rows(size) >= size else order


def _rows(size: int) -> int:
    return size * (1 + size % 2)


def answer_order(row: int, question: Question) -> list[int]:
    """Indices into the question's labels. A scale keeps its order, which is its meaning."""
    size = len(question.labels)
    return latin_row(size, row) if question.kind == Question.Kind.CHOICE else list(range(size))


def next_row(study: Study, kind: str) -> int:
    """People take the rows in turn. Call it in the transaction that adds the person."""
    if not study.counterbalance:
        return 0
    lock(study)
    sizes = (len(question.labels) for question in study.questions.filter(kind=Question.Kind.CHOICE))
    return study.participants.filter(kind=kind).count() % min(math.lcm(*map(_rows, sizes)), MAX_ORDERS)
