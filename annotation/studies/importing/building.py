"""Applying a table's rows to a study's items."""

import hashlib
from collections import defaultdict
from copy import copy
from dataclasses import dataclass, field
from itertools import islice
from pathlib import PurePosixPath

from annotation.studies.answers import parse_answer
from annotation.studies.editing import check_practice, parse_box, refuse_if_voted_on, shown_content, voted_on
from annotation.studies.importing.rows import CORNERS, MEDIA, Listing, Row, parse_earlier
from annotation.studies.importing.sources import MAX_NAME, clean_name
from annotation.studies.models import Item, Media, Study
from modeling.errors import InputError
from modeling.tables.cells import GAPS, listed, parse_flag

MAX_TEXT = 5000
IDS_AT_ONCE = 900  # SQLite limits the values in one statement.
EDITABLE = (*MEDIA, "text", "box", "group", "expected", "practice", "earlier")


@dataclass
class Report:
    added: int = 0
    updated: int = 0
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


class MissingFile(InputError):
    pass


def _media_of(item: Item) -> list[Media]:
    return [media for media in (item.image, item.audio, item.video) if media]


def _only_file(item: Item) -> Media | None:
    """The item's file, if it shows one and nothing else."""
    media = _media_of(item)
    return media[0] if len(media) == 1 and not item.text else None


class Builder:
    """The study's items in memory while rows are applied to them."""

    def __init__(self, study: Study, report: Report) -> None:
        self.study, self.report = study, report
        self.questions = list(study.questions.all())
        self.items = {item.name: item for item in study.items.with_media()}
        self.voted_on = voted_on(study.items.all())
        self.by_basename: dict[str, list[Media]] = defaultdict(list)
        self.by_file: dict[Media | None, list[Item]] = defaultdict(list)
        for media in study.media.all():
            self.by_basename[PurePosixPath(media.file).name.casefold()].append(media)
        for item in self.items.values():
            self.by_file[_only_file(item)].append(item)
        self.listed = {media for item in self.items.values() for media in _media_of(item)}
        self.touched: dict[str, Item] = {}

    def add_listing(self, listing: Listing) -> None:
        absent = []
        for row in listing.rows:
            try:
                item = self._item_of(row)
                self.touched[item.name] = item
            except InputError as error:
                if listing.of_people and isinstance(error, MissingFile):
                    absent.append(row.cells["image"])
                else:
                    self.report.problems.append(f"{row.place}: {str(error).rstrip('.')}.")
        if absent:
            photos = listed(dict.fromkeys(absent), 3)
            self.report.notes.append(f"People whose photo is not here, left out: {len(absent):,} ({photos}).")

    def _item_of(self, row: Row) -> Item:
        cells, files = row.cells, self._files_of(row)
        text = cells.get("text", "").replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")
        if len(text) > MAX_TEXT:
            raise InputError(f"its text is longer than {MAX_TEXT:,} characters")
        name = cells.get("item") or self._name_for(files, text, cells)
        if name in self.touched:
            raise InputError(f"the item “{name if cells.get('item') else text[:60] or name}” is listed twice")
        before = self.items.get(name)
        if not before and not files and not text:
            raise InputError(f"it names no file or text, and there is no item “{name}” yet")
        group = cells.get("group", before.group if before else "")
        if len(name) > 520 or len(group) > 200 or "\0" in name + group:
            raise InputError("its item or group name is too long, or holds a NUL character")
        item = copy(before) if before else Item(study_id=self.study.id, name=name)
        for kind, media in files.items():
            setattr(item, kind, media)
        item.text, item.group = text or item.text, group
        if any(corner in cells for corner in CORNERS):
            item.box = parse_box([cells.get(corner, "") for corner in CORNERS], item.image)
        if "earlier" in cells:
            item.earlier = parse_earlier(cells["earlier"])
        if "practice" in cells:
            item.practice = parse_flag(cells["practice"], False)
        item.expected = self._expected(item, cells)
        check_practice(item)
        if before:
            refuse_if_voted_on(before, item, self.voted_on)
        return item

    def _files_of(self, row: Row) -> dict[str, Media]:
        found = {column: self._find(row.cells[column]) for column in MEDIA if row.cells.get(column)}
        self.listed.update(found.values())
        for column, media in found.items():
            # A lone column called “file” arrives as “image”, and may name any kind.
            if media.kind != column and (column != "image" or len(found) > 1):
                raise InputError(f"{media.file} belongs in the column “{media.kind}”, not “{column}”")
            if row.size and row.size != (media.width, media.height):
                raise InputError(
                    f"its box is for a picture of {row.size[0]:g} by {row.size[1]:g} pixels, "
                    f"and {media.file} is {media.width} by {media.height}"
                )
        return {media.kind: media for media in found.values()}

    def _name_for(self, files: dict[str, Media], text: str, cells: dict[str, str]) -> str:
        """A row with no name of its own means the item that shows the same, or else a new one."""
        if not files and not text:
            raise InputError("it has no item, file or text")
        box = parse_box([cells.get(corner, "") for corner in CORNERS], files.get("image"))
        names = [media.file for media in files.values()]
        if text or len(files) > 1:
            digest = hashlib.sha256(repr((names, text, box)).encode()).hexdigest()[:12]
            return f"{names[0] if names else 'text'}-{digest}"
        (media,) = files.values()
        existing = self.by_file[media]
        if same := [item for item in existing if item.box == box or (not box and len(existing) == 1)]:
            return same[0].name
        if not box and existing:
            raise InputError(f"{media.file} has several items, so the row needs an “item” or a box")
        name, count = media.file, 1
        while box and (name in self.touched or (name in self.items and self.items[name].box)):
            count += 1
            name = f"{media.file} #{count}"
        return name

    def _expected(self, item: Item, cells: dict[str, str]) -> dict[str, float] | None:
        """A question with no column keeps the answer it had."""
        answers = dict(item.expected or {})
        for question in self.questions:
            columns = [f"expected_{question.name.lower()}", *["expected"] * (question is self.questions[0])]
            if given := [cells[column] for column in columns if column in cells]:
                answers.pop(question.name, None)
                text = given[0] or given[-1]
                if text.lower() not in GAPS or text.lower() in map(str.lower, question.labels):
                    answers[question.name] = parse_answer(question, text)
        return answers or None

    def _find(self, reference: str) -> Media:
        """Match by file name, then by as many of the folders as it takes to tell namesakes apart."""
        path = clean_name(reference)
        parts = path.casefold().split("/")
        found = self.by_basename.get(parts[-1], [])
        if len(found) > 1:
            found = [media for media in found if media.file == path] or found
        for depth in range(2, min(len(parts), MAX_NAME) + 1):
            found = [m for m in found if m.file.casefold().split("/")[-depth:] == parts[-depth:]] or found
        if not found:
            raise MissingFile(f"there is no readable file “{reference}”")
        if len(found) > 1:
            raise InputError(f"“{reference}” could be {found[0].file} or {found[1].file}")
        return found[0]

    def add_unlisted(self, arrived: list[Media], listing: Listing | None) -> None:
        unlisted = [media for media in arrived if media not in self.listed]
        if unlisted and listing:
            fate = "left out" if listing.of_people else "added as they are"
            self.report.notes.append(f"Files with no row in the table, {fate}: {len(unlisted):,}.")
        if listing and listing.of_people:
            return
        for media in unlisted:
            path = PurePosixPath(media.file)
            names = [name for name in (media.file, path.name, path.stem) if name not in self.touched]
            named = (self.items[name] for name in names if name in self.items)
            # An item that came with imported votes has only a name, and takes the file of that name.
            if bare := next((item for item in named if not item.text and not _media_of(item)), None):
                self.touched[bare.name] = copy(bare)
                setattr(self.touched[bare.name], media.kind, media)
            elif media.file not in self.touched and media.file not in self.items:
                self.touched[media.file] = Item(study=self.study, name=media.file, **{media.kind: media})

    def save(self) -> None:
        # A bare file that was loaded before its table gives way to the items that the table makes of it.
        described = {media for item in self.touched.values() if not item.id for media in _media_of(item)}
        replaced = {
            item.id
            for media in described
            for item in self.by_file[media]
            if item.name == media.file and not item.box
            if item.name not in self.touched and item.id not in self.voted_on
        }
        ids = iter(replaced)
        while some := list(islice(ids, IDS_AT_ONCE)):
            Item.objects.filter(id__in=some).delete()
        changed = [
            item
            for item in self.touched.values()
            if item.id and any(getattr(item, a) != getattr(self.items[item.name], a) for a in EDITABLE)
        ]
        kept = (self.touched.get(name, item) for name, item in self.items.items() if item.id not in replaced)
        shown = {shown_content(item): item for item in kept}
        new = []
        for item in (item for item in self.touched.values() if not item.id):
            twin = shown.setdefault(shown_content(item), item)
            if twin is item:
                new.append(item)
            else:
                self.report.problems.append(f"{item.name}: it is the same as {twin.name}, so it is left out.")
        Item.objects.bulk_create(new, batch_size=1000)
        # An upsert writes changed rows in bulk, without the CASE for each cell that `bulk_update` builds.
        Item.objects.bulk_create(
            changed, batch_size=1000, update_conflicts=True, unique_fields=["id"], update_fields=EDITABLE
        )
        self.report.added, self.report.updated = len(new), len(changed)
