import io
import sqlite3
import unicodedata
import zipfile
from contextlib import ExitStack

import pytest
from django.db import connection

from annotation.collection.dealing import current_batch
from annotation.studies.importing.items import import_items
from annotation.studies.importing.sources import path_sources
from annotation.studies.models import Item, Media
from annotation.studies.presets import create_study
from modeling.errors import InputError
from tests.building import add_participant, picture_bytes
from tests.studies.material import load_files


@pytest.fixture
def draft(owner):
    return create_study(owner, "Faces")


@pytest.fixture
def load(draft, tmp_path_factory):
    return lambda files, study=draft: load_files(study, tmp_path_factory.mktemp("items"), files)


def described(study):
    return list(study.items.order_by("name").values_list("name", "box", "expected"))


def test_one_bad_file_is_named_and_the_rest_load(draft, load):
    report = load(
        {"a.png": picture_bytes(1), "b.jpg": b"not a picture", "c.png": picture_bytes(2), ".DS_Store": b""}
    )
    assert [name for name, *_ in described(draft)] == ["a.png", "c.png"]
    assert [problem.split(":")[0] for problem in report.problems] == ["b.jpg"]


def test_a_table_gives_boxes_and_control_answers(draft, load):
    table = (
        "Image;X1;Y1;X2;Y2;Expected\nA.PNG;1;2;30;40;joy\na.png;31;2;60;40;\nb.png;;;;;tristeza/desanimo\n"
    )
    report = load({"photos/a.png": picture_bytes(1), "photos/b.png": picture_bytes(2), "boxes.csv": table})
    assert report.problems == []
    assert described(draft) == [
        ("photos/a.png", [1, 2, 30, 40], {"emotion": 4}),
        ("photos/a.png #2", [31, 2, 60, 40], None),
        ("photos/b.png", None, {"emotion": 5}),
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("z.png,,,,,", "no readable file “z.png”"),
        ("a.png,30,30,10,10,", "not its width and height"),
        ("a.png,0,0,640,480,", "outside the picture"),
        ("a.png,0.1,0.1,0.5,0.9,", "not as fractions"),
        ("a.png,,,,,bliss", "“bliss” is not one of the labels"),
    ],
)
def test_a_bad_row_is_reported_by_its_number(draft, load, row, cause):
    table = f"image,x1,y1,x2,y2,expected\nb.png,,,,,\n{row}\n"
    (problem,) = load({"a.png": picture_bytes(1), "b.png": picture_bytes(2), "items.csv": table}).problems
    assert problem.startswith("items.csv, row 3: ")
    assert cause in problem
    assert draft.items.filter(name="b.png").exists()


@pytest.mark.skipif(connection.vendor != "sqlite", reason="Only SQLite limits the values in a statement")
def test_a_table_replaces_more_bare_files_than_a_statement_can_name(draft, load):
    files = [f"{number}.png" for number in range(1100)]
    media = Media.objects.bulk_create(Media(study=draft, file=file, key=file) for file in files)
    Item.objects.bulk_create(Item(study=draft, name=each.file, image=each) for each in media)
    usual = connection.connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 1000)
    try:
        report = load({"items.csv": "item,image\n" + "".join(f"of-{file},{file}\n" for file in files)})
    finally:
        connection.connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, usual)
    assert (report.added, report.problems, draft.items.count()) == (1100, [], 1100)


def test_an_accent_matches_however_it_is_stored(draft, load):
    load(
        {
            unicodedata.normalize("NFD", "niño.png"): picture_bytes(1),
            "t.csv": "image,expected\nniño.png,Joy\n",
        }
    )
    assert described(draft) == [("niño.png", None, {"emotion": 4})]


def test_a_table_can_follow_its_pictures(draft, load):
    load({"a.png": picture_bytes(1)})
    load({"t.csv": "item,image,x1,y1,x2,y2\nleft,a.png,0,0,30,40\nright,a.png,30,0,60,40\n"})
    assert [name for name, *_ in described(draft)] == ["left", "right"]


def test_loading_the_same_folder_twice_adds_nothing(draft, load):
    files = {"a.png": picture_bytes(1), "t.csv": "image,x1,y1,x2,y2\na.png,0,0,30,40\na.png,30,0,60,40\n"}
    assert [(report.added, report.updated, report.problems) for report in (load(files), load(files))] == [
        (2, 0, []),
        (0, 0, []),
    ]


def test_a_copy_of_a_picture_is_left_out(draft, load):
    report = load({"a.png": picture_bytes(1), "copy.png": picture_bytes(1)})
    assert report.problems == ["copy.png: it is the same as a.png, so it is left out."]


def test_a_table_cannot_move_a_box_that_people_have_seen(study, load):
    item = current_batch(add_participant(study)).slots.first().item
    (problem,) = load({"t.csv": f"item,x1,y1,x2,y2\n{item.name},1,1,9,9\n"}, study).problems
    assert "cannot change" in problem
    assert study.items.get(id=item.id).box == item.box


def test_a_zip_is_read_without_being_unpacked(draft, tmp_path):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("../../out.png", picture_bytes(1))
        archive.writestr("__MACOSX/._out.png", b"x")
    (tmp_path / "a.zip").write_bytes(packed.getvalue())
    with ExitStack() as stack:
        assert import_items(draft, path_sources(tmp_path / "a.zip", stack)).problems == []
    assert described(draft) == [("out.png", None, None)]
    assert not (tmp_path / "../../out.png").exists()


def test_two_tables_are_ambiguous(load):
    with pytest.raises(InputError, match="several tables"):
        load({"a.csv": "image\n", "b.csv": "image\n"})
