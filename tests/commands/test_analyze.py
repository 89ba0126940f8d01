import csv
import json
import os
import subprocess
import sys

import pytest

from annotation.config.cli import main
from modeling.quality.consensus import DEFAULT

TWO_VOTES = "item,annotator,label\na,x,A\na,y,B\n"


@pytest.fixture
def analyze(tmp_path):
    def analyze(text, *options):
        (tmp_path / "votes.csv").write_text(text, encoding="utf-8")
        main(["analyze", str(tmp_path / "votes.csv"), "--out", str(tmp_path / "out"), *options])
        return json.loads((tmp_path / "out" / "summary.json").read_bytes())

    return analyze


def in_a_process(*arguments, **environment):
    command = [sys.executable, "-m", "annotation.config", "analyze", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment, check=False)


def test_it_gives_the_kappas_of_the_reliability_papers_votes(reference_data, capsys):
    main(["analyze", str(reference_data / "emotic-relabel" / "votes.csv")])
    lines = capsys.readouterr().out.splitlines()
    assert [line[23:].split()[:2] for line in lines[2:5]] == [
        ["61,845", "0.268"],
        ["57,285", "0.320"],
        ["48,841", "0.532"],
    ]


def test_undoing_changes_a_verdict_and_excluding_does_not(analyze, tmp_path, capsys):
    summary = analyze(
        "item,annotator,label,batch,expected,excluded\n"
        "c,undid,B,1,A,undone\nc,undid,A,1,A,\n"
        "c,right,A,1,A,item\n"
        "c,wrong,B,1,A,item\n"
    )
    with (tmp_path / "out" / "batches.csv").open(newline="") as file:
        verdicts = {row["annotator"]: row["ap_reason"] for row in csv.DictReader(file)}
    assert verdicts == {"undid": "", "right": "", "wrong": "0 of 1 controls right"}
    assert (summary["stages"]["raw"]["votes"], summary["excluded"]) == (1, 2)
    assert "leave out 2 excluded answers" in capsys.readouterr().out


def test_its_options_are_stored_with_the_results(analyze):
    options = ["--controls", "0", "--misses", "2", "--per", "3", "--repeats", "4", "--max-skips", "7"]
    assert analyze(TWO_VOTES, *options, "--reading", "all", "--seed", "9")["settings"] == {
        "ap": {"controls": 0, "misses": 2, "per": 3, "repeats": 4, "max_skips": 7, "retired": []},
        "reading": "all",
        "seed": 9,
        "basis": "ap",
        "consensus": DEFAULT,
        "first_votes": None,
    }


def test_it_prints_and_writes_even_on_an_ascii_console(tmp_path):
    votes = tmp_path / "votes.csv"
    votes.write_text("item,annotator,label\na,x,Sí\na,y,si\nb,x,No\nb,y,No\n", encoding="utf-8")
    options = ["--out", tmp_path / "out", "--labels", 'Sí, No,"a, b"']
    done = in_a_process(votes, *options, PYTHONIOENCODING="ascii")
    assert (done.returncode, done.stdout.splitlines()[0]) == (0, "2 items, 2 annotators")
    summary = json.loads((tmp_path / "out" / "summary.json").read_bytes())
    assert (summary["labels"], summary["stages"]["raw"]["mean_kappa"]) == (["Sí", "No", "a, b"], 1)


def test_it_fails_in_one_line(tmp_path):
    done = in_a_process(tmp_path / "absent.csv", "--out", tmp_path / "out")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "absent.csv: it cannot be read" in done.stderr


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("item,label\na,A\n", [], "its shape is unclear"),
        (TWO_VOTES, ["--labels", "A,C"], "row 3: label 'B' is not one of the labels"),
        (TWO_VOTES, ["--misses", "9" * 30], "cannot be negative or above"),
        (TWO_VOTES, ["--seed", "-1"], "seed cannot be negative"),
        (TWO_VOTES, ["--retire", "a"], "no control has that name"),
        (TWO_VOTES, ["--compare", "gender"], "give that too"),
    ],
)
def test_bad_input_is_a_message_and_writes_nothing(analyze, tmp_path, text, options, message):
    with pytest.raises(SystemExit, match=message):
        analyze(text, *options)
    assert not (tmp_path / "out").exists()


def test_labels_may_start_with_a_negative_number(analyze):
    summary = analyze("item,annotator,label\na,x,-1\na,y,1\n", "--labels", "-1,0,1", "--no-report")
    assert summary["labels"] == ["-1", "0", "1"]


def test_retiring_a_control_reruns_ap(analyze):
    votes = "item,annotator,label,expected\nc,x,B,A\nd,x,A,A\n"
    assert analyze(votes)["batches"]["passed"] == 0
    summary = analyze(votes, "--retire", "c")
    assert (summary["batches"]["passed"], summary["settings"]["ap"]["retired"]) == (1, ["c"])


@pytest.mark.parametrize("typed", ["one", "One"])
def test_one_question_is_reported_but_all_are_judged(analyze, typed):
    votes = "item,annotator,label,expected,question\nc,x,A,A,one\nc,x,B,A,two\nc,y,A,A,one\nc,y,A,A,two\n"
    summary = analyze(votes, "--question", typed)
    assert (summary["question"], summary["batches"]["passed"]) == ("one", 1)


def test_it_compares_the_groups_of_a_column(analyze, tmp_path, capsys):
    people = tmp_path / "people.csv"
    people.write_text("annotator,Site,hand\n" + "".join(f"p{n},{'NS'[n % 2]},left\n" for n in range(20)))
    votes = "item,annotator,label\n" + "".join(f"a,p{n},{'AB'[n % 2]}\n" for n in range(20))
    options = ["--annotators", str(people), "--no-report"]
    (found,) = analyze(votes, *options, "--compare", "Site")["groups"]
    assert (found["attribute"], [item["item"] for item in found["items"]]) == ("site", ["a"])
    assert "They differ on 1 of 1 item" in " ".join(capsys.readouterr().out.split())
    assert len(analyze(votes, *options)["groups"]) == 2
    with pytest.raises(SystemExit, match="The columns are: site, hand"):
        analyze(votes, *options, "--compare", "age")
    with pytest.raises(SystemExit, match="none of the votes' annotators"):
        analyze(TWO_VOTES, *options)


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_it_stops_quietly_when_its_reader_has_gone(tmp_path, unbuffered):
    (tmp_path / "votes.csv").write_text(TWO_VOTES)
    command = [sys.executable, "-m", "annotation.config", "analyze", tmp_path / "votes.csv"]
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        done = subprocess.run(
            command, stdout=pipe, stderr=subprocess.PIPE, env=os.environ | {"PYTHONUNBUFFERED": unbuffered}
        )
    assert (done.returncode, done.stderr) == (141, b"")
