"""Changing a study's settings, questions and texts without changing what its votes mean."""

from django.contrib.auth.models import User
from django.db import transaction

from annotation.studies import audit
from annotation.studies.lifecycle import after_edit, forget_test_runs, has_batches
from annotation.studies.models import AboutQuestion, Item, Question, Study
from annotation.studies.planning import lock
from annotation.studies.signals import rules_changed
from modeling.errors import InputError

# Batches were dealt by these, and are judged on having been.
BATCH_SHAPE = ("batch_size", "controls", "repeats", "repeat_gap", "max_skips")
MAX_QUESTIONS = 20
MEANING = ("name", "kind", "labels", "minimum", "maximum", "step")
SHOWN = ("prompt", "translations", "anchors")
COPY_INSTEAD = "To run the study differently, copy it."


@transaction.atomic
def save_settings(study: Study, changed: list[str]) -> None:
    stored = lock(study)
    fixed = [name for name in BATCH_SHAPE if name in changed]
    if fixed and stored.days.exists():
        names = ", ".join(f"“{Study._meta.get_field(name).verbose_name}”" for name in fixed)  # type: ignore[union-attr]
        raise InputError(f"Batches have been dealt, so {names} cannot change. {COPY_INSTEAD}")
    if "starts_on" in changed and stored.days.exists():
        raise InputError("The study has begun, so its first day cannot change.")
    if "dealing" in changed and stored.dealing == Study.Dealing.ADAPTIVE and stored.days.exists():
        raise InputError(
            "Votes have been dealt adaptively, and agreement would be biased if they were read otherwise. "
            "For more votes on every item, raise “votes for every item”."
        )
    study.save(update_fields=changed)
    if fixed:
        forget_test_runs(study)
    study = lock(study)
    after_edit(study)
    stops_anew = study.dealing == Study.Dealing.ADAPTIVE and {"dealing", "first_votes"} & set(changed)
    if "controls_to_pass" in changed or stops_anew:
        rules_changed.send(Study, study_id=study.id)


@transaction.atomic
def save_question(question: Question) -> None:
    study = lock(question.study)
    stored = study.questions.filter(id=question.id).first() if question.id else None
    if has_batches(study) and not (stored and _means_the_same(stored, question)):
        raise InputError(
            "People have been asked these questions, so none can be added or changed, though you can add a "
            f"translation. {COPY_INSTEAD}"
        )
    if not stored and study.questions.count() >= MAX_QUESTIONS:
        raise InputError(f"A study can have {MAX_QUESTIONS} questions at most.")
    forget_test_runs(study)
    question.save()
    if stored:
        _carry_expected(study, stored, question)
    after_edit(study)
    if stored and stored.tolerance != question.tolerance:
        rules_changed.send(Study, study_id=study.id)


@transaction.atomic
def delete_question(question: Question, by: User) -> None:
    study = lock(question.study)
    if has_batches(study):
        raise InputError(f"People have been asked this question, so it cannot be deleted. {COPY_INSTEAD}")
    forget_test_runs(study)
    stored = study.questions.get(id=question.id)
    _carry_expected(study, stored, None)
    stored.delete()
    after_edit(study)
    audit.record(study, by, f"Deleted the question “{stored.name}”")


@transaction.atomic
def save_about_question(question: AboutQuestion) -> None:
    study = lock(question.study)
    stored = study.about_questions.filter(id=question.id).first() if question.id else None
    if stored and not _means_the_same(stored, question):
        _refuse_if_answered(stored)
    if not stored and study.about_questions.count() >= MAX_QUESTIONS:
        raise InputError(f"A study can have {MAX_QUESTIONS} such questions at most.")
    question.save()


@transaction.atomic
def delete_about_question(question: AboutQuestion, by: User) -> None:
    stored = lock(question.study).about_questions.get(id=question.id)
    _refuse_if_answered(stored)
    stored.delete()
    audit.record(stored.study, by, f"Deleted the question “{stored.name}”")


def _refuse_if_answered(question: AboutQuestion) -> None:
    if question.study.participants.exclude(kind="test").filter(about__has_key=question.name).exists():
        raise InputError(f"People have answered this, so it can only gain a translation. {COPY_INSTEAD}")


def _means_the_same(stored: Question | AboutQuestion, edited: Question | AboutQuestion) -> bool:
    before, after = vars(stored), vars(edited)
    return all(before.get(name) == after.get(name) for name in MEANING) and all(
        after[name].get(language) == text for name in SHOWN for language, text in before.get(name, {}).items()
    )


def _carry_expected(study: Study, before: Question, after: Question | None) -> None:
    """Expected answers are stored as indices, so they must follow their labels through an edit."""
    items = list(study.items.filter(expected__has_key=before.name))
    for item in items:
        expected = dict(item.expected or {})
        answer = expected.pop(before.name)
        if after and (carried := _carried(answer, before, after)) is not None:
            expected[after.name] = carried
        item.expected = expected or None
    Item.objects.bulk_update(items, ["expected"], batch_size=200)


def _carried(answer: float, before: Question, after: Question) -> float | None:
    if Question.Kind.SLIDER in (before.kind, after.kind):
        return answer if before.kind == after.kind and after.minimum <= answer <= after.maximum else None
    label = before.labels[int(answer)]
    if label in after.labels:
        return after.labels.index(label)
    respelt = len(before.labels) == len(after.labels) and after.labels[int(answer)] not in before.labels
    return answer if respelt else None


@transaction.atomic
def save_texts(
    study: Study, consent: dict[str, str], instructions: dict[str, str], debriefing: dict[str, str]
) -> None:
    """A changed consent text is a new version, which everyone is asked to agree to at their next visit."""
    study = lock(study)
    latest = study.consent_forms.latest()
    if latest.text != consent:
        study.consent_forms.create(version=latest.version + 1, text=consent)
    study.instructions, study.debriefing = instructions, debriefing
    study.save(update_fields=["instructions", "debriefing"])
