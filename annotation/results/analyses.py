"""Keeping a study's results current, and storing an analysis as its pages show it."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from django.db import transaction
from django.db.models import JSONField

from annotation.collection.judging import ap_rule
from annotation.jobs.queue import Run, job
from annotation.results.models import Analysis, ItemResult, StoredSection
from annotation.results.models.analyses import MAKER
from annotation.results.snapshots import Inputs, current_inputs
from annotation.results.study_votes import fingerprint, is_large, usable
from annotation.studies.bulk import insert_rows
from annotation.studies.models import Study
from annotation.studies.planning import lock
from modeling import __version__
from modeling.quality.analysis import Settings, analyze
from modeling.quality.estimates import defined
from modeling.quality.kappa import band_of
from modeling.reports.blocks import Section, as_json
from modeling.reports.gallery import slider_histogram
from modeling.reports.report import build_sections
from modeling.reports.subject import Subject

# Whether each holds JSON.
_COLUMNS = {
    field.attname: isinstance(field, JSONField)
    for field in ItemResult._meta.concrete_fields
    if not field.primary_key
}


@dataclass(frozen=True)
class Outcome:
    """An analysis that is worked out and not yet stored, so that no transaction is open meanwhile."""

    fields: dict[str, Any]  # Of an Analysis.
    questions: list[tuple[Subject, list[Section]]]
    item_ids: list[int]


def analysis_settings(study: Study) -> Settings:
    first_votes = study.first_votes if study.dealing == Study.Dealing.ADAPTIVE else None
    return Settings(ap_rule(study), study.reading, basis=study.basis, first_votes=first_votes)


@job(title="Update the results", heavy=is_large)
def refresh_analysis(run: Run, study_id: int) -> None:
    if study := Study.objects.filter(id=study_id).first():
        analyze_study(study)


def analyze_study(study: Study) -> Analysis | None:
    """Return the analysis of the main study's votes as they are now, or None if there are none."""
    inputs, settings = current_inputs(study), analysis_settings(study)
    automatic = study.analyses.filter(automatic=True)
    if not inputs.votes.batches:
        automatic.delete()
        return None
    latest = automatic.last()
    if latest and all(getattr(latest, name) == value for name, value in _made_from(inputs, settings).items()):
        return latest
    outcome = work_out(inputs, settings)
    with transaction.atomic():
        analysis = Analysis(study=study)
        store(analysis, outcome)
        # Last, since dealing waits for it. A withdrawal holds it too, and has queued the next analysis.
        if not pseudonyms(lock(study)).issuperset(inputs.votes.annotators):
            transaction.set_rollback(True)
            return None
        automatic.filter(id__lt=analysis.id).delete()
    return analysis


def pseudonyms(study: Study) -> set[str]:
    return set(study.participants.values_list("pseudonym", flat=True))


def work_out(inputs: Inputs, settings: Settings) -> Outcome:
    found = analyze(inputs.votes, settings, groups=inputs.groups)
    passed = usable(inputs.votes, found.verdicts, settings.basis)
    subjects = [Subject(found, result, inputs.context) for result in found.questions]
    fields = _made_from(inputs, settings) | {
        "usable_fingerprint": fingerprint(passed) if len(passed.value) else "",
        "simulated": len(inputs.simulated),
        "summaries": [result.summary for result in found.questions],
    }
    return Outcome(fields, [(subject, build_sections(subject)) for subject in subjects], inputs.item_ids)


def store(analysis: Analysis, outcome: Outcome) -> None:
    """Call it in a transaction, on an analysis that has no sections or items."""
    vars(analysis).update(outcome.fields)
    analysis.save()
    for index, (subject, sections) in enumerate(outcome.questions):
        StoredSection.objects.bulk_create(
            StoredSection(
                analysis=analysis, question=index, key=s.key, title=s.title, blocks=as_json(s.blocks)
            )
            for s in sections
        )
        insert_rows(ItemResult, list(_COLUMNS), _item_results(analysis, index, subject, outcome.item_ids))


def _made_from(inputs: Inputs, settings: Settings) -> dict[str, Any]:
    return {
        "settings": settings.as_dict(),
        "context": asdict(inputs.context),
        "version": __version__,
        "maker": MAKER,
        "fingerprint": fingerprint(inputs.votes),
        "groups_fingerprint": hashlib.sha256(json.dumps(inputs.groups).encode()).hexdigest(),
    }


def _item_results(
    analysis: Analysis, question: int, subject: Subject, ids: list[int]
) -> Iterator[list[object]]:
    """The values of _COLUMNS."""
    for at, (item_id, item) in enumerate(zip(ids, subject.result.items, strict=True)):
        if item.votes_raw:
            row = {
                "analysis_id": analysis.id,
                "question": question,
                "item_id": item_id,
                "leading": item.leading or "",
                "band": band_of(item.kappa_kept) or "",
                "spread": defined(subject.spread[at]),
                "histogram": slider_histogram(subject, at),
                "disagreement": defined(subject.disagreement[at]),
            }
            values = (row[name] if name in row else getattr(item, name) for name in _COLUMNS)
            yield [
                json.dumps(value) if is_json and value is not None else value
                for value, is_json in zip(values, _COLUMNS.values(), strict=True)
            ]
