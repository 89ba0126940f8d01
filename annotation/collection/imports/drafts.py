"""Uploaded files of votes, from their preview until they become a study or are discarded."""

import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile

from annotation.collection.imports.building import build_study, check_fits, study_notes
from annotation.jobs import claims
from annotation.jobs.queue import Run, enqueue, job, jobs_of
from annotation.studies.models import Study, random_code
from modeling.errors import InputError
from modeling.tables.vote_files import read_votes
from modeling.tables.votes import Votes

KEPT_SECONDS = 2 * 3600
ROWS_SHOWN = 8

Draft = dict[str, Any]  # Its `code`, the `names` of its files, and whether the last of them is a `key`.


def store(files: list[UploadedFile], key: UploadedFile | None) -> Draft:
    everything = [*files, key] if key else files
    draft: Draft = {"code": random_code(), "names": [file.name for file in everything], "key": bool(key)}
    enqueue(discard, delay=KEPT_SECONDS, draft=draft)
    for path, file in zip(_paths(draft), everything, strict=True):
        default_storage.save(path, file)
    return draft


@job(title="Read the votes")
def preview(run: Run, user_id: int, draft: Draft, options: dict[str, Any]) -> dict[str, Any]:
    votes = _read(draft, options)
    check_fits(votes)
    counted = votes.take(votes.counted())
    rows = []
    for row in np.argsort(counted.batch, kind="stable")[:ROWS_SHOWN].tolist():
        asked, value = votes.questions[counted.question[row]], counted.value[row]
        answer = asked.labels[int(value)] if asked.labels else f"{value:g}"
        rows.append(
            [votes.items[counted.item[row]], votes.annotators[counted.annotator[row]], asked.name, answer]
        )
    return {
        "figures": [
            ["People", len(np.unique(counted.annotator))],
            ["Items", len(np.unique(counted.item))],
            ["Votes", len(counted.value)],
            ["Controls", len(np.unique(votes.item[~np.isnan(votes.expected)]))],
        ],
        "questions": [[question.name, question.scale, question.labels] for question in votes.questions],
        "notes": [_for_pages(note) for note in (*study_notes(votes), *votes.notes[:200])],
        "rows": rows,
    }


@job(title="Make the study")
def make_study(run: Run, user_id: int, draft: Draft, options: dict[str, Any], name: str) -> dict[str, int]:
    # The code is unique among studies, so confirming twice makes one.
    study = Study.objects.filter(pilot_code=draft["code"]).first()
    if not study:
        owner = User.objects.get(id=user_id)
        study = build_study(owner, name, _read(draft, options), pilot_code=draft["code"])
    discard(run, draft)
    return {"study": study.id}


@job(title="Discard uploaded votes")
def discard(run: Run, draft: Draft) -> None:
    """The previews go with the files, since they quote them. Their rows stay, so that their pages open."""
    previews = jobs_of(preview, None).filter(arguments__draft__code=draft["code"])
    claims.cancel(previews)
    previews.update(result=None, message="")
    for path in (*_paths(draft), f"imports/{draft['code']}"):
        default_storage.delete(path)


def _paths(draft: Draft) -> list[str]:
    return [f"imports/{draft['code']}/{number}" for number in range(len(draft["names"]))]


def _read(draft: Draft, options: dict[str, Any]) -> Votes:
    with TemporaryDirectory(prefix="plurivox-import-") as folder:
        files = []
        for number, (path, name) in enumerate(zip(_paths(draft), draft["names"], strict=True)):
            if not default_storage.exists(path):
                raise InputError("The files are no longer kept. Upload them again.")
            files.append(Path(folder, str(number), name[-60:]))
            files[-1].parent.mkdir()
            with default_storage.open(path) as stored, files[-1].open("wb") as copy:
                shutil.copyfileobj(stored, copy)
        key = files.pop() if draft["key"] else None
        try:
            return read_votes(files, key=key, **options)
        except InputError as error:
            raise InputError(_for_pages(str(error))) from None


def _for_pages(sentences: str) -> str:
    """The readers name an option of the command line in brackets, after saying what to do in words."""
    return re.sub(r" \(--[a-z -]+\)", "", sentences)
