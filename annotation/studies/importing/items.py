"""Turning files and a table into a study's items. One bad file or row is reported and the rest load."""

import io
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import PurePosixPath

from django.db import transaction

from annotation.studies.importing.building import Builder, Report
from annotation.studies.importing.coco import read_coco
from annotation.studies.importing.rows import TABLE_SUFFIXES, Listing, read_rows
from annotation.studies.importing.sources import MAX_FILE_BYTES, Source
from annotation.studies.lifecycle import after_edit, forget_test_runs
from annotation.studies.media import CLIP_SUFFIXES, IMAGE_SUFFIXES, store_clip, store_image
from annotation.studies.models import Media, Study
from annotation.studies.planning import lock
from modeling.errors import InputError
from modeling.learning.progress import Progress, silent
from modeling.tables.cells import listed


def import_items(
    study: Study, sources: list[Source], table: Source | None = None, progress: Progress = silent
) -> Report:
    """Add or update items. A table may also name files and items that came earlier."""
    tables = [source for source in sources if source.suffix in TABLE_SUFFIXES or _looks_like_coco(source)]
    table = table or _choose_table(tables)
    listing = _read_listing(study, table) if table else Listing()
    report = Report(notes=listing.notes, problems=listing.problems)
    if table and (unread := [other.name for other in tables if _basename(other) != _basename(table)]):
        report.notes.append(f"The table is {table.name}. Not read: {listed(unread, 5)}.")
    names = {source.name for source in tables}
    stored = _store_files([source for source in sources if source.name not in names], report, progress)
    with transaction.atomic():
        study = lock(study)
        forget_test_runs(study)
        arrived = _save_media(study, stored, report)
        builder = Builder(study, report)
        builder.add_listing(listing)
        builder.add_unlisted(arrived, listing if table else None)
        builder.save()
        after_edit(study)
    return report


def _basename(source: Source) -> str:
    return PurePosixPath(source.name).name


def _looks_like_coco(source: Source) -> bool:
    """Other JSON, such as the sidecars that photo libraries write, is a stray file."""
    return source.suffix == ".json" and (source.size > MAX_FILE_BYTES or b'"bbox"' in _content(source))


def _choose_table(tables: list[Source]) -> Source | None:
    named = [table for table in tables if PurePosixPath(table.name).stem.lower() == "items"]
    if len(named or tables) > 1:
        raise InputError(
            f"There are several tables ({', '.join(table.name for table in tables[:5])}). "
            "Choose one as the table, or call it items.csv."
        )
    return next(iter(named or tables), None)


def _content(source: Source) -> bytes:
    try:
        return source.read()
    except InputError as error:
        raise InputError(f"{source.name} cannot be read: {error}.") from None


def _read_listing(study: Study, table: Source) -> Listing:
    if table.suffix == ".json":
        return read_coco(_content(table), table.name)
    return read_rows(_content(table), table.name, [question.name for question in study.questions.all()])


def _store_files(files: list[Source], report: Report, progress: Progress) -> list[Media]:
    def store(source: Source) -> Media | InputError:
        try:
            content = source.read()
            return store_clip(content) if source.suffix in CLIP_SUFFIXES else store_image(io.BytesIO(content))
        except InputError as error:
            return InputError(str(error))  # Without its traceback, which holds the file's bytes.

    stored, stray = [], []
    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
        for done, (source, outcome) in enumerate(zip(files, pool.map(store, files), strict=True), 1):
            if isinstance(outcome, Media):
                outcome.file = source.name
                stored.append(outcome)
            elif source.suffix in IMAGE_SUFFIXES | CLIP_SUFFIXES:
                report.problems.append(f"{source.name}: {outcome}.")
            else:
                stray.append(source.name)
            progress(done / len(files), f"Read {done:,} of {len(files):,} files")
    if stray:
        report.notes.append(f"Passed over, as not pictures, sound or video: {listed(stray, 5)}.")
    return stored


def _save_media(study: Study, stored: list[Media], report: Report) -> list[Media]:
    known = {media.file: media for media in study.media.all()}
    arrived, new = {}, []
    for media in stored:
        media.study = study
        earlier = known.setdefault(media.file, media)
        if earlier is media:
            new.append(media)
        if earlier.key == media.key:
            arrived[media.file] = earlier
        else:
            report.problems.append(f"{media.file}: the study already has a different file of this name.")
    Media.objects.bulk_create(new, batch_size=1000)
    return list(arrived.values())
