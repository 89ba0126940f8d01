"""`plurivox export --votes-only`."""

import pytest

from annotation.config import server
from annotation.config.cli import main
from modeling.datasets.votes import FILTERS
from tests.results.exporting import make_untidy, rows, unpack


def test_it_is_the_data_sets_table_without_the_filters(labelled, tmp_path, monkeypatch):
    monkeypatch.setattr(server, "prepare", lambda: None)
    whole = rows(unpack(make_untidy(labelled), tmp_path) / "votes.csv")
    main(["export", str(labelled.id), "--out", str(tmp_path / "alone.csv"), "--votes-only"])
    filters = {column.name for column in FILTERS}
    assert rows(tmp_path / "alone.csv") == [
        {name: row[name] for name in row.keys() - filters} for row in whole
    ]


@pytest.mark.parametrize("option", ["--media", "--demographics"])
def test_it_refuses_what_one_table_cannot_hold(tmp_path, option):
    with pytest.raises(SystemExit, match="no place for --media or --demographics"):
        main(["export", "1", "--out", str(tmp_path / "votes.csv"), "--votes-only", option])


@pytest.mark.parametrize(
    ("name", "options", "kind", "start"),
    [
        ("votes.zip", ["--votes-only"], "one CSV table", b'"item"'),
        ("votes.csv", ["--votes-only", "--format", "parquet"], "one Parquet table", b"PAR1"),
        ("votes.csv", [], "a zip of CSV tables", b"PK"),
    ],
)
def test_the_last_line_says_what_the_file_is_whatever_its_name(
    labelled, tmp_path, capsys, name, options, kind, start
):
    out = tmp_path / name
    main(["export", str(labelled.id), "--out", str(out), *options])
    assert capsys.readouterr().out.endswith(f" as {kind} to {out}\n")
    assert out.read_bytes().startswith(start)
