import io
import random
from contextlib import ExitStack
from functools import partial

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from PIL import Image

from annotation.collection.attendance import timings
from annotation.collection.imports import drafts, views
from annotation.collection.imports.building import build_study
from annotation.jobs.models import Job
from annotation.jobs.running import run_queued
from annotation.results.analyses import analyze_study
from annotation.results.training import runs
from annotation.studies.importing.items import import_items
from annotation.studies.importing.sources import path_sources, zip_sources
from annotation.studies.models import Study
from modeling.errors import InputError
from modeling.learning.settings import TrainSettings
from modeling.quality.analysis import Settings, analyze
from modeling.tables.vote_files import read_votes
from tests.building import picture_bytes
from tests.learning.conftest import backbone, narrow_networks  # noqa: F401
from tests.results.exporting import unpack
from tests.tables.samples import FORM, label_studio, zipped


def finish(response):
    """Run only the page's job: running all that are queued would also discard the files."""
    job = Job.objects.get(id=response.url.split("/")[-2])
    job.result = getattr(drafts, job.kind.rpartition(".")[2])(None, **job.arguments)
    job.status = Job.Status.DONE
    job.save()
    return job


def simulated(path, batches, controls, slider):
    chance, lines = random.Random(1), ["item,annotator,label,batch,expected"]
    for person in range(12):
        for item in [*range(14), 9]:
            label = item * 9 + chance.randrange(11) if slider else chance.choice("AAAAAABC")
            expected = (item * 9 if slider else "A") if controls and item < 6 else ""
            lines.append(f"i{item},p{person:02},{label},{'mon' * batches},{expected}")
    path.write_text("\n".join(lines))
    return path


@pytest.mark.parametrize("slider", [False, True])
@pytest.mark.parametrize("controls", [False, True])
@pytest.mark.parametrize("batches", [False, True])
def test_an_imported_study_has_the_file_s_results(owner_client, tmp_path, batches, controls, slider):
    path = simulated(tmp_path / "votes.csv", batches, controls, slider)
    with path.open("rb") as file:
        page = owner_client.post(reverse("import-votes"), {"files": file})
    finish(page)
    assert b"Make the study" in owner_client.get(page.url).content
    job = finish(owner_client.post(page.url, {"name": "Earlier"}))

    study, wanted = Study.objects.get(id=job.result["study"]), analyze(read_votes(path), Settings())
    assert list(study.batches.order_by("id").values_list("verdict", flat=True)) == wanted.verdicts.codes
    assert analyze_study(study).summaries[0]["stages"] == wanted.questions[0].summary["stages"]
    assert not default_storage.exists(f"imports/{job.arguments['draft']['code']}/0")
    for name in ("overview", "items", "results", "exports", "models", "attendance"):
        assert owner_client.get(reverse(name, args=[study.id])).status_code == 200


def test_a_preview_is_its_uploader_s_alone(owner_client, client, outsider, tmp_path):
    with simulated(tmp_path / "votes.csv", False, False, False).open("rb") as file:
        page = owner_client.post(reverse("import-votes"), {"files": file})
    client.force_login(outsider)
    assert (client.get(page.url).status_code, owner_client.get(page.url).status_code) == (404, 200)


def test_a_picture_attaches_to_the_imported_item_of_its_name(owner, tmp_path):
    study = build_study(owner, "Earlier", read_votes(simulated(tmp_path / "votes.csv", True, True, False)))
    (tmp_path / "pictures").mkdir()
    Image.new("RGB", (40, 30)).save(tmp_path / "pictures/i3.png")
    report = import_items(study, path_sources(tmp_path / "pictures", ExitStack()))
    assert (report.added, report.updated, study.items.exclude(image=None).get().name) == (0, 1, "i3")


def uploaded(client, text):
    return client.post(reverse("import-votes"), {"files": SimpleUploadedFile("form.csv", text.encode())})


def with_pictures(study):
    table = "item,image\n" + "".join(f"i{number},photo{number}.png\n" for number in range(14))
    files = {f"photo{number}.png": picture_bytes(number) for number in range(14)}
    return import_items(study, zip_sources(io.BytesIO(zipped(files | {"items.csv": table})), "items.zip"))


@pytest.fixture
def imported(owner, tmp_path):
    return build_study(owner, "Earlier", read_votes(simulated(tmp_path / "votes.csv", True, False, False)))


def test_reading_again_uses_the_options_for_preview_and_study(owner_client):
    page = uploaded(owner_client, FORM)
    finish(page)
    text = owner_client.get(page.url).text
    assert "If more were offered, list them all." in text
    assert "--labels" not in text
    assert "Name One" not in text

    page = owner_client.post(page.url, {"reread": "", "scale": "ordinal", "labels": "C\r\nB\r\nA"})
    assert finish(page).result["questions"] == [["label", "ordinal", ("C", "B", "A")]]
    study = Study.objects.get(id=finish(owner_client.post(page.url, {"name": "Pets"})).result["study"])
    assert list(study.questions.values_list("kind", "labels")) == [("scale", ["C", "B", "A"])]


def test_too_large_an_upload_is_refused_and_not_stored(owner_client, monkeypatch):
    monkeypatch.setattr(views, "MAX_BYTES", len(FORM) - 1)
    assert "Together the files may have" in uploaded(owner_client, FORM).text
    assert not Job.objects.exists()


def test_a_refusal_in_the_browser_names_no_option(owner_client):
    with pytest.raises(InputError, match=r"Otherwise choose its shape\.$"):
        finish(uploaded(owner_client, "x,y\nA,B\n"))


@pytest.mark.parametrize("batch", ["", "mon"])
def test_uneven_numbers_of_controls_get_the_file_s_verdicts(owner, tmp_path, batch):
    controls_and_misses = [(2, 0), (2, 0), (2, 1), (6, 1), (6, 2), (12, 2), (12, 3), (2, 0), (2, 0)]
    lines = [
        f"c{item},p{person},{'AB'[item < misses]},A,{batch}"
        for person, (controls, misses) in enumerate(controls_and_misses)
        for item in range(controls)
    ]
    (tmp_path / "v.csv").write_text("\n".join(["item,annotator,label,expected,batch", *lines]))
    study = build_study(owner, "Earlier", read_votes(tmp_path / "v.csv"))
    passed = list(study.batches.order_by("id").values_list("passed", flat=True))
    assert passed == [True, True, False, True, False, True, False, True, True]


def test_labels_on_an_interval_scale_keep_their_alpha(owner, tmp_path):
    chance = random.Random(1)
    lines = [f"i{i},p{p},{chance.choice([1, 2, 5, 10][i % 3 :])}" for i in range(9) for p in range(4)]
    (tmp_path / "v.csv").write_text("\n".join(["item,annotator,label", *lines]))
    votes = read_votes(tmp_path / "v.csv", labels=["1", "2", "5", "10"], scale="interval")
    ours = analyze_study(build_study(owner, "Earlier", votes)).summaries[0]
    theirs = analyze(votes, Settings()).questions[0].summary
    alphas = [summary["stages"]["raw"]["agreement"]["alpha"]["value"] for summary in (ours, theirs)]
    assert alphas[0] == pytest.approx(alphas[1])


def test_a_cancelled_annotation_is_a_skip_in_the_study(owner, tmp_path):
    (tmp_path / "v.json").write_bytes(label_studio({"mood": ("choices", ["A"])}, None))
    study = build_study(owner, "Earlier", read_votes(tmp_path / "v.json"))
    assert list(study.batches.order_by("id").values_list("slots__skipped", flat=True)) == [False, True]


def test_the_attendance_pages_open_for_people_who_came_from_a_form(owner, owner_client, tmp_path):
    (tmp_path / "día 1.csv").write_text(FORM)
    study = build_study(owner, "Earlier", read_votes(tmp_path / "día 1.csv"))
    for name in ("attendance", "people", "batches", "coverage", "flow"):
        assert owner_client.get(reverse(name, args=[study.id])).status_code == 200
    assert "person-0003" in owner_client.get(reverse("people", args=[study.id])).text
    assert owner_client.get(reverse("person", args=[study.id, "person-0003"])).status_code == 200


def test_an_imported_batch_does_not_end_before_it_starts(imported):
    assert {(each.low, each.high) for each in timings(imported)} == {(0, 0)}


def test_a_table_attaches_pictures_to_imported_items(imported):
    report = with_pictures(imported)
    assert (report.added, report.updated, report.problems) == (0, 14, [])
    assert imported.items.get(name="i3").image.file == "photo3.png"


def test_an_imported_study_exports_its_votes(imported, tmp_path):
    folder = unpack(imported, tmp_path / "export")
    again, first = (analyze(read_votes(each / "votes.csv"), Settings()) for each in (folder, tmp_path))
    assert sorted(again.verdicts.codes) == sorted(first.verdicts.codes)
    for stage in ("raw", "ap"):
        figures = [each.questions[0].summary["stages"][stage] for each in (again, first)]
        assert figures[0]["votes"] == figures[1]["votes"]
        assert figures[0]["mean_kappa"] == pytest.approx(figures[1]["mean_kappa"])


def test_an_imported_study_trains(imported, owner_client, settings, backbone, narrow_networks, monkeypatch):  # noqa: F811
    monkeypatch.setattr(runs, "TrainSettings", partial(TrainSettings, max_epochs=1))
    settings.BACKBONE = backbone
    with_pictures(imported)
    owner_client.post(reverse("models", args=[imported.id]))
    run_queued()
    assert list(Job.objects.filter(status="failed").values_list("message", flat=True)) == []
    assert imported.training_runs.get().job.status == "done"


def test_an_abandoned_preview_goes_with_its_files_and_no_other_does(owner_client):
    page, other = (uploaded(owner_client, "item,annotator,label\na,Ana Ruiz,A\na,Bo,B\n") for _ in range(2))
    draft, kept = finish(page).arguments["draft"], finish(other)
    assert "Ana Ruiz" in owner_client.get(page.url).text
    owner_client.post(page.url, {"reread": "", "scale": "ordinal"})
    drafts.discard(None, draft)
    assert [job.id for job in Job.objects.all() if "Ana Ruiz" in str(vars(job))] == [kept.id]
    assert not Job.objects.filter(kind=kept.kind, status=Job.Status.QUEUED).exists()
    assert "The files are no longer kept" in owner_client.get(page.url).text


def test_a_kept_analysis_of_an_imported_study_has_the_study_s_rule(imported, owner_client):
    Study.objects.filter(id=imported.id).update(controls=3, controls_to_pass=3)
    imported.refresh_from_db()
    untouched = {"name": "As it is", "basis": "ap", "reading": "mirrored", "controls_to_pass": 3, "seed": 0}
    for changes, rule in (({}, (1, 6)), ({"controls_to_pass": 2}, (1, 3))):
        owner_client.post(reverse("analyses", args=[imported.id]), untouched | changes)
        kept = Settings.from_dict(imported.analyses.filter(automatic=False).last().settings)
        assert (kept.ap.misses, kept.ap.per) == rule
