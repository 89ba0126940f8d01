"""Between consent and the first batch: questions about the person, instructions, and practice."""

from django.http import HttpResponse

from annotation.collection.models import Participant
from annotation.collection.screens import describe_item, describe_question, takes_one_tap
from annotation.collection.views.visits import Visit
from annotation.studies.models import Item, Question

MAX_PRACTICE_ITEMS = 20


def next_step(visit: Visit, participant: Participant) -> HttpResponse | None:
    """The page that this person has yet to get through, if any."""
    if participant.prepared:
        return None
    if participant.about is None and (page := _about(visit, participant)):
        return page
    step = visit.request.POST.get("step") or visit.request.GET.get("step")
    instructions = visit.text(visit.study.instructions)
    items = visit.study.items.filter(practice=True, excluded="", expected__isnull=False)
    practice = list(items.order_by("id").prefetch_related("image", "audio", "video")[:MAX_PRACTICE_ITEMS])
    if instructions and step not in ("practice", "ready"):
        return visit.render("instructions", text=instructions, practice=bool(practice))
    if practice and step != "ready":
        return _practice(visit, participant, practice)
    participant.prepared = True
    participant.save(update_fields=["prepared"])
    return visit.redirect("enter") if step else None


def _about(visit: Visit, participant: Participant) -> HttpResponse | None:
    questions, posted = list(visit.study.about_questions.all()), visit.request.POST
    if not questions:
        return None
    if posted.get("step") != "about":
        shown = [(each.id, visit.text(each.prompt), visit.text(each.translations)) for each in questions]
        return visit.render("about", questions=shown)
    participant.about = {
        question.name: label
        for question in questions
        for index, label in enumerate(question.labels)
        if posted.get(f"about-{question.id}") == str(index)
    }
    participant.save(update_fields=["about"])
    return visit.redirect("enter")


def _practice(visit: Visit, participant: Participant, items: list[Item]) -> HttpResponse:
    """Practice items are never dealt, so the browser may know their answers. Nothing is stored."""
    questions = list(visit.study.questions.all())
    slots = [
        describe_item(item, participant.token) | {"expected": [_expected(visit, item, q) for q in questions]}
        for item in items
    ]
    return visit.render(
        "practice",
        batch={"slots": slots},
        questions=[describe_question(question, participant, visit.text) for question in questions],
        one_tap=takes_one_tap(questions),
    )


def _expected(visit: Visit, item: Item, question: Question) -> dict[str, object] | None:
    value = (item.expected or {}).get(question.name)
    if value is None:
        return None
    labels = visit.text(question.translations, question.labels)
    text = labels[int(value)] if labels else f"{value:g}"
    return {"value": value, "tolerance": question.tolerance, "text": text}
