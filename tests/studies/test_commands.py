import pytest
from django.contrib.auth import authenticate

from annotation.config.cli import main
from annotation.studies.models import Study
from annotation.studies.presets import PRESETS
from tests.building import picture_bytes

SMALL = ["--set", "batch_size=4", "--set", "controls=0", "--set", "repeats=0"]


@pytest.fixture
def photos(tmp_path):
    for number in range(8):
        (tmp_path / f"{number}.png").write_bytes(picture_bytes(number))
    return str(tmp_path)


def test_adduser_prints_a_password_that_works(db, capsys):
    main(["adduser", "teammate"])
    assert authenticate(username="teammate", password=capsys.readouterr().out.split()[-1])


def test_adduser_leaves_an_existing_account_alone(owner):
    with pytest.raises(SystemExit, match="already exists"):
        main(["adduser", "owner"])


def test_newstudy_opens_a_study_and_prints_its_link(owner, photos, capsys):
    main(["newstudy", "Faces", photos, *SMALL, "--set", "weekdays=0,2", "--open"])
    study = Study.objects.get()
    assert (study.status, study.planned_days, study.weekdays) == ("open", 2, [0, 2])
    assert f"Participant link: http://127.0.0.1:8000/s/{study.join_code}/" in capsys.readouterr().out


def test_newstudy_does_not_open_a_study_that_is_short(owner, photos):
    with pytest.raises(SystemExit, match="A batch has 56 different items and the study has 8"):
        main(["newstudy", "Faces", photos, "--open"])
    assert Study.objects.get().status == "draft"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--set", "size=3"], "no setting “size”"),
        (["--set", "batch_size=many"], "batch_size: Enter a whole number"),
        (["--set", "time_zone=Mars"], "time_zone: Select a valid choice"),
        (["--table", "missing.csv"], "missing.csv"),
    ],
)
def test_newstudy_refuses_bad_options_and_leaves_nothing(owner, photos, options, cause):
    with pytest.raises(SystemExit, match=cause):
        main(["newstudy", "Faces", photos, *options])
    assert not Study.objects.exists()


@pytest.mark.parametrize(
    ("options", "cause"), [([], "no account yet"), (["--owner", "ana"], "no account “ana”")]
)
def test_newstudy_says_which_account_is_missing(db, photos, options, cause):
    with pytest.raises(SystemExit, match=cause):
        main(["newstudy", "Faces", photos, *options])


def test_the_help_of_newstudy_names_every_preset(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    with pytest.raises(SystemExit):
        main(["newstudy", "--help"])
    shown = capsys.readouterr().out
    assert [name for name in PRESETS if name not in shown] == []
