"""A study's votes as the table that `modeling` works on."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db import connection
from numpy.typing import NDArray

from annotation.collection.models import Batch, BatchQuerySet, Slot
from annotation.studies.models import Question, Study
from modeling.tables import votes as tables

SCALES: dict[str, tables.Scale] = {
    Question.Kind.CHOICE: "nominal",
    Question.Kind.SCALE: "ordinal",
    Question.Kind.SLIDER: "interval",
}
ROWS_AT_ONCE = 20_000
BATCHES_AT_ONCE = ROWS_AT_ONCE // 100
# Read past the ORM, whose work on each row would take longer than all the statistics.
COLUMNS = {
    "batch": ("slot.batch_id", np.int64),
    "position": ("slot.position", np.int32),
    "item": ("slot.item_id", np.int64),
    "control": ("slot.role = 'control'", np.bool_),
    "seen_before": ("slot.seen_before", np.bool_),
    "question": ("vote.question_id", np.int64),
    "revision": ("vote.revision", np.int32),
    "value": ("vote.value", np.float64),
    "milliseconds": ("vote.milliseconds", np.int32),
}
ROW = np.dtype([(name, kind) for name, (_, kind) in COLUMNS.items()])
SELECT_VOTES = """
    SELECT {columns} FROM collection_slot slot JOIN {votes} vote ON vote.slot_id = slot.id
    WHERE slot.batch_id IN ({batches})
"""
# OFFSET makes PostgreSQL look each slot's votes up. Left to choose, it reads the whole table for each part.
LOOKED_UP = "LATERAL (SELECT * FROM collection_vote WHERE slot_id = slot.id OFFSET 0)"


@dataclass(frozen=True)
class StudyVotes:
    votes: tables.Votes
    item_ids: list[int]  # In the order of `votes.items`.
    batch_ids: list[int]  # In the order of `votes.batches`.
    revision: NDArray[np.int32]  # (rows,)
    excluded_because: NDArray[np.int8]  # (rows,) an index into EXCLUSIONS


EXCLUSIONS = ("", "participant", "batch", "item", "seen before", "undone")


def as_table_question(question: Question) -> tables.Question:
    labels = () if question.kind == Question.Kind.SLIDER else tuple(question.labels)
    return tables.Question(question.name, SCALES[question.kind], labels, question.tolerance)


def load_votes(study: Study, batches: BatchQuerySet, *, undone: bool = False) -> StudyVotes:
    """The votes of these batches, in the order given. With `undone`, also those that an undo replaced."""
    questions = list(study.questions.all())
    # Batches are read first: one that is called finished here has all its votes in the rows read next.
    about = (
        "id",
        "participant__pseudonym",
        "number",
        "finished",
        "excluded",
        "participant__excluded",
        "origin",
    )
    batch_rows = list(batches.order_by("id").values_list(*about, named=True))
    batch_ids = [row.id for row in batch_rows]
    rows, replaced = _sorted_rows(batch_ids, undone)

    slots = Slot.objects.filter(batch__in=batches if batch_ids else [])
    items = study.items.filter(id__in=slots.values("item_id"))
    item_rows: list[Any] = list(
        items.order_by("id").values_list("id", "name", "expected", "excluded", named=True)
    )
    item_ids = [row.id for row in item_rows]
    item, batch = _indices(item_ids, rows.pop("item")), _indices(batch_ids, rows.pop("batch"))
    question = _indices([question.id for question in questions], rows.pop("question"))
    answers = np.array([[(row.expected or {}).get(q.name) for q in questions] for row in item_rows], float)
    expected = answers.reshape(len(item_rows), len(questions))[item, question]
    expected[~rows["control"]] = np.nan
    annotators, of_batch = np.unique([row.participant__pseudonym for row in batch_rows], return_inverse=True)

    def flags(table: list, column: str) -> NDArray[np.bool_]:
        return np.array([bool(getattr(row, column)) for row in table], dtype=bool)

    because = np.zeros(len(item), np.int8)
    for cause, holds in {  # A later one takes precedence.
        "seen before": rows["seen_before"],
        "item": flags(item_rows, "excluded")[item],
        "batch": flags(batch_rows, "excluded")[batch],
        "participant": flags(batch_rows, "participant__excluded")[batch],
        "undone": replaced,
    }.items():
        because[holds] = EXCLUSIONS.index(cause)
    seconds, origins = rows.pop("milliseconds") / 1000, {row.origin for row in batch_rows}
    if origins - {Batch.Origin.DEALT}:
        seconds[seconds == 0] = np.nan  # The file gave no time.
    votes = tables.Votes(
        questions=tuple(map(as_table_question, questions)),
        items=[row.name for row in item_rows],
        annotators=annotators.tolist(),
        batches=[f"{row.participant__pseudonym}-{row.number}" for row in batch_rows],
        question=question,
        item=item,
        annotator=of_batch.astype(np.int32)[batch],
        batch=batch,
        position=rows["position"],
        value=rows["value"],
        expected=expected,
        seconds=seconds,
        finished=flags(batch_rows, "finished"),
        excluded=because > 0,
        batched=Batch.Origin.UNBATCHED not in origins,
    )
    return StudyVotes(votes, item_ids, batch_ids, rows["revision"], because)


def _sorted_rows(batch_ids: list[int], undone: bool) -> tuple[dict[str, NDArray], NDArray[np.bool_]]:
    """The COLUMNS, and which rows an undo replaced. A few batches at a time, so that memory stays small."""
    # A buffer grows in place. Parts joined at the end would leave their memory behind, in scraps.
    buffers, replacements = {name: bytearray() for name in COLUMNS}, bytearray()
    columns = ", ".join(column for column, _ in COLUMNS.values())
    votes = LOOKED_UP if connection.vendor == "postgresql" else "collection_vote"
    with connection.cursor() as cursor:
        for start in range(0, len(batch_ids), BATCHES_AT_ONCE):
            chosen = ", ".join(map(str, batch_ids[start : start + BATCHES_AT_ONCE]))
            cursor.execute(SELECT_VOTES.format(columns=columns, votes=votes, batches=chosen))
            rows = np.array(cursor.fetchall(), ROW)
            keys = np.stack([rows[name] for name in ("revision", "question", "position", "batch")])
            order = np.lexsort(keys)
            replaced = np.append(~np.diff(keys[1:, order]).any(axis=0), False)[: len(rows)]
            kept = undone | ~replaced
            for name, buffer in buffers.items():
                buffer.extend(rows[name][order[kept]].tobytes())
            replacements.extend(replaced[kept].tobytes())
    return {name: np.frombuffer(buffers[name], ROW[name]) for name in COLUMNS}, np.frombuffer(
        replacements, bool
    )


def _indices(sorted_ids: list[int], ids: NDArray[np.int64]) -> NDArray[np.int32]:
    return np.searchsorted(sorted_ids, ids).astype(np.int32)
