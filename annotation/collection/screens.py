"""What a participant's browser is told. Nothing in it marks a control or gives a file's name."""

import hmac
from collections.abc import Callable
from typing import Any

from django.conf import settings

from annotation.collection.models import Batch, Participant, Slot
from annotation.collection.ordering import answer_order
from annotation.collection.voting import MAX_REVISION, Ticket
from annotation.studies.models import Item, Question

NUMBER_KEYS = list("1234567890")


def media_signature(token: str, key: str) -> str:
    """It ties a file to one person's cookie, so a link opens for nobody else and needs no query to check."""
    return hmac.digest(settings.SECRET_KEY.encode(), f"media:{token}:{key}".encode(), "sha256").hex()[:20]


def item_tag(item_id: int, token: str) -> str:
    """Lets the browser skip the repeat of a skipped item. An id would show the order of import."""
    return media_signature(token, str(item_id))[:10]


def describe_item(item: Item, token: str) -> dict[str, Any]:
    shown: dict[str, Any] = {}
    for media in filter(None, (item.image, item.audio, item.video)):
        # The route `participant-media`. To `reverse` it for each item would take a tenth of the page's time.
        shown[media.kind] = f"/m/{item.study_id}/{media_signature(token, media.key)}/{media.key}"
    if item.image:
        shown |= {"size": [item.image.width, item.image.height], "box": item.box}
    if item.text:
        shown["text"] = item.text
    return shown


def describe_slots(slots: list[Slot], token: str) -> list[dict[str, Any]]:
    return [
        {"position": slot.position, "item": item_tag(slot.item_id, token), **describe_item(slot.item, token)}
        for slot in slots
    ]


def describe_batch(batch: Batch, slots: list[Slot], questions: list[Question]) -> dict[str, Any]:
    """`slots` are those still to be answered. Of the others it tells only which were skipped."""
    participant = batch.participant
    rows = batch.slots.order_by("votes__revision").values_list("id", "item_id", "votes__id", "votes__value")
    latest = {slot: (item, bool(vote) and value is None) for slot, item, vote, value in rows}
    return {
        "key": batch.key,
        "ticket": Ticket.of(batch, questions).signed(),
        "total": len(latest),
        "slots": describe_slots(slots, participant.token),
        "skipped": sorted(
            {item_tag(item, participant.token) for item, skipped in latest.values() if skipped}
        ),
        "maxSkips": None if participant.kind == Participant.Kind.PILOT else batch.study.max_skips,
        "maxRevision": MAX_REVISION,
    }


def takes_one_tap(questions: list[Question]) -> bool:
    return len(questions) == 1 and questions[0].kind != Question.Kind.SLIDER


def describe_question(
    question: Question, participant: Participant, text: Callable[..., Any]
) -> dict[str, Any]:
    """`text` picks the reader's language. An answer's value is its index, wherever it is shown."""
    labels = text(question.translations, question.labels)
    # On a scale of 0 to 10, the key 1 has to mean 1 and not the first answer.
    numbered = all(label.lstrip("+-−").isdigit() for label in labels)
    order = answer_order(participant.answer_order, question)
    if numbered:
        keys = {index: label for index, label in enumerate(labels) if label in NUMBER_KEYS}
    else:
        keys = dict(zip(order, NUMBER_KEYS, strict=False))
    return {
        "kind": question.kind,
        "prompt": text(question.prompt),
        "anchors": text(question.anchors, []),
        "answers": [
            {"value": index, "parts": labels[index].split("/"), "key": keys.get(index)} for index in order
        ],
        "numbered": numbered,
        "minimum": question.minimum,
        "maximum": question.maximum,
        "step": question.step,
    }
