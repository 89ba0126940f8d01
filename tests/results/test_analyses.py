from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from annotation.collection.dealing import current_batch
from annotation.collection.joining import withdraw
from annotation.jobs.models import Job
from annotation.jobs.running import run_queued
from annotation.results import analyses
from annotation.results.analyses import analyze_study
from annotation.results.models import ItemResult
from annotation.results.receivers import queue_analysis
from annotation.studies.models import Study
from annotation.studies.signals import data_changed
from modeling import __version__
from tests.building import PAPER, add_participant, build_study, label_batch, truly, wrongly
from tests.results.conftest import add_slider, dissenting, label

PAGES = ("results", "analyses", "models", "exports")
SECTIONS = ("summary", "kappa", "annotators", "checks", "items")


def page(client, study, **query):
    return client.get(reverse("results", args=[study.id]), query)


def test_an_ended_batch_leads_to_kappa_before_and_after_re(labelled):
    analysis = labelled.analyses.get()
    result = analysis.item_results.filter(control=False).first()
    assert (result.votes_raw, result.votes_ap) == (5, 4)
    assert result.kappa_ap == pytest.approx((1 / 2 - 1 / 8) / (7 / 8))
    assert (result.kappa_re, result.band) == (1, "Moderate")
    assert result.labels == [labelled.questions.get().labels[truly(result)]]
    assert analysis.item_results.filter(control=True, kappa_ap=1).count() == 2
    assert (analysis.version, analysis.settings["seed"]) == (__version__, 0)


def test_many_changes_queue_one_delayed_analysis(study):
    for _ in range(3):
        data_changed.send(Study, study_id=study.id)
    job = Job.objects.get(kind__endswith="refresh_analysis")
    assert (job.run_after - job.created_at).total_seconds() > 0


def test_a_new_analysis_replaces_only_automatic_ones(labelled):
    kept = labelled.analyses.get()
    labelled.analyses.update(automatic=False)
    label(labelled, truly)
    label(labelled, truly)
    assert [each.summaries[0]["annotators"] for each in labelled.analyses.all()] == [5, 7]
    assert labelled.analyses.first() == kept
    assert ItemResult.objects.count() == 16


def test_it_is_redone_only_for_other_votes_or_settings(labelled):
    first = labelled.analyses.get()
    assert analyze_study(labelled) == first
    labelled.reading = "all"
    second = analyze_study(labelled)
    assert (second.settings["reading"], second.fingerprint) == ("all", first.fingerprint)
    labelled.participants.filter(id=labelled.participants.first().id).update(excluded="A duplicate")
    assert analyze_study(labelled).summaries[0]["annotators"] == 4


def test_test_runs_and_batches_without_votes_are_left_out(labelled):
    first = labelled.analyses.get()
    label_batch(add_participant(labelled, "test"), wrongly)
    assert analyze_study(labelled) == first
    current_batch(add_participant(labelled))
    assert analyze_study(labelled).summaries == first.summaries


def test_results_go_when_their_votes_do(labelled):
    labelled.participants.all().delete()
    data_changed.send(Study, study_id=labelled.id)
    run_queued()
    assert not labelled.analyses.exists()


def test_the_page_gives_chance_beside_kappa_and_flags_simulation(study, owner_client):
    assert "No results yet" in page(owner_client, study).text
    label(study, truly, truly, dissenting)
    assert "simulated" not in page(owner_client, study).text
    study.participants.update(simulated=True)
    label(study, truly)
    text = page(owner_client, study).text
    assert "3 simulated participants" in text
    assert "RE raises kappa even on noise. Here it takes mean kappa from 0.571 to 1.000" in text
    text = page(owner_client, study, section="items").text
    assert (text.count("<dt>By chance"), text.count(">Control<"), text.count(">Unresolved</span>")) == (
        8,
        2,
        6,
    )


@pytest.mark.parametrize(
    ("answer", "words"), [(truly, "Kappa is undefined"), (wrongly, "No vote has passed")]
)
def test_undefined_is_said_in_words(study, owner_client, answer, words):
    label(study, answer)
    assert page(owner_client, study, section="items").text.count(words) == 8
    text = "".join(page(owner_client, study, section=key).text for key in SECTIONS)
    assert "None" not in text
    assert ">nan" not in text.lower()


def test_the_gallery_sorts_filters_and_forgives_a_bad_query(labelled, owner_client):
    def controls(**query):
        return [
            result.control
            for result in page(owner_client, labelled, section="items", **query).context["page"]
        ]

    assert controls() == [False] * 6 + [True] * 2
    assert controls(order="agreed") == [True] * 2 + [False] * 6
    assert controls(mark="control") == [True] * 2
    assert controls(band="Moderate") == [False] * 6
    first = labelled.analyses.get().item_results.first().leading
    shown = page(owner_client, labelled, section="items", label=first).context["page"]
    assert {result.leading for result in shown} == {first}
    assert controls(mark="tie") == []
    assert controls(order="id", band="?", label="\0", page="x", question="none") == controls()


def test_each_question_has_its_own_results(study, owner_client):
    add_slider(study)
    label(study, lambda slot: [truly(slot), 20], lambda slot: [truly(slot), 45])
    assert "Mean kappa, all votes" in page(owner_client, study).text
    text = page(owner_client, study, question="arousal", section="items").text
    assert text.count("Mean 32.5, SD 17.68, 2 votes.") == 8
    assert "Mean kappa" not in page(owner_client, study, question="arousal").text


@pytest.mark.parametrize("section", ["summary", "kappa", "checks", "items"])
def test_queries_do_not_grow_with_the_data(labelled, owner, owner_client, section):
    large = build_study(owner, days=1, protocol=PAPER)
    label(large, truly, truly)
    counts = []
    for study in (labelled, large):
        with CaptureQueriesContext(connection) as queries:
            page(owner_client, study, section=section)
        counts.append(len(queries))
    assert counts[0] == counts[1]


@pytest.mark.parametrize("name", PAGES)
def test_only_those_with_the_right_see_a_page(study, outsider, client, name):
    url = reverse(name, args=[study.id])
    assert client.get(url).status_code == 302
    client.force_login(outsider)
    assert client.get(url).status_code == 404
    study.team.create(user=outsider, role="admin")
    assert client.get(url).status_code == 403
    study.team.filter(user=outsider).update(role="researcher")
    assert client.get(url).status_code == 200


def test_tables_and_figures_download(labelled, owner_client):
    def download(name):
        return page(owner_client, labelled, section="kappa", download=name)

    assert download("bands.csv").content.decode("utf-8-sig").splitlines()[4] == "Moderate,6,4.0,0,no items"
    assert download("bands-chart.svg").content.startswith(b"<svg xmlns")
    assert download("bands-chart.pdf").content.startswith(b"%PDF")
    assert [download(name).status_code for name in ("bands.pdf", "example-items.csv", "")] == [404] * 3


def test_no_page_has_an_inline_style(labelled, owner_client):
    for section in SECTIONS:
        response = page(owner_client, labelled, section=section)
        assert response.context["section"] == section
        assert "style=" not in response.text


def test_the_methods_give_the_protocol_and_the_flow(labelled, owner_client):
    text = page(owner_client, labelled).text
    assert "daily batches of 8 items" in text
    assert "Of the 5 people who gave consent, 1 had no usable batch, leaving 4." in text
    assert "AP kept 4 of 5 batches, with 32 votes by 4 annotators, and left out 1 with too many" in text


def test_groups_are_compared_without_naming_anyone(study, owner_client):
    study.about_questions.create(name="hand", prompt={}, labels=["Left", "Right"], translations={})
    for batch, hand in zip(label(study, *[truly, dissenting] * 5), ["Left", "Right"] * 5, strict=True):
        study.participants.filter(id=batch.participant_id).update(about={"hand": hand})
    analyze_study(study)
    text = page(owner_client, study, section="groups").text
    assert "The groups are Left (5 people) and Right (5 people)" in text
    assert "They differ on 6 of 6 items" in text
    assert not any(person.pseudonym in text for person in study.participants.all())
    assert "Left" not in page(owner_client, study, section="annotators").text


def test_results_of_another_version_are_made_again(labelled, owner_client):
    labelled.analyses.update(maker="0.0.1/0", summaries=[{"other": 1}], settings={"gone": 1})
    assert "Made by another version" in page(owner_client, labelled).text
    run_queued()
    assert "Mean kappa, all votes" in page(owner_client, labelled).text


def test_retiring_a_control_reruns_ap_and_can_be_undone(study, owner_client):
    def passed():
        run_queued()
        return study.batches.filter(passed=True).count(), study.analyses.get().summaries[0]["batches"][
            "passed"
        ]

    bad = label(study, truly)[0].slots.filter(role="control").first().item
    label(study, lambda slot: wrongly(slot) if slot.item == bad else truly(slot))
    assert passed() == (1, 1)
    assert page(owner_client, study, section="checks").context["controls"][0] == bad.name
    url = reverse("results-control", args=[study.id])
    owner_client.post(url, {"item": bad.name, "retire": ""})
    assert passed() == (2, 2)
    assert "we retired 1 control" in page(owner_client, study).text
    owner_client.post(url, {"item": bad.name})
    assert passed() == (1, 1)


def test_only_an_owner_retires_and_only_a_control(labelled, owner_client, outsider, client):
    url = reverse("results-control", args=[labelled.id])
    ordinary, control = (
        labelled.items.filter(expected__isnull=True).first(),
        labelled.items.controls().first(),
    )
    response = owner_client.post(url, {"item": ordinary.name, "retire": ""}, follow=True)
    assert "no control of that name" in response.text
    labelled.team.create(user=outsider, role="researcher")
    client.force_login(outsider)
    assert client.post(url, {"item": control.name, "retire": ""}).status_code == 403
    assert not labelled.items.filter(retired=True).exists()


def test_a_slow_analysis_is_followed_by_a_longer_rest(study, time_machine):
    time_machine.move_to(now := timezone.now().replace(microsecond=0), tick=False)
    queue_analysis(study.id)
    Job.objects.update(
        status="done", started_at=now - timedelta(seconds=14), finished_at=now - timedelta(seconds=4)
    )
    queue_analysis(study.id)
    assert Job.objects.get(status="queued").run_after == now + timedelta(seconds=146)


def test_an_analysis_is_dropped_if_someone_withdrew_meanwhile(labelled, monkeypatch):
    labelled.analyses.all().delete()
    work_out = analyses.work_out

    def work_out_as_one_leaves(*given):
        withdraw(labelled.participants.first())
        return work_out(*given)

    monkeypatch.setattr(analyses, "work_out", work_out_as_one_leaves)
    assert analyze_study(labelled) is None
    assert (labelled.analyses.count(), ItemResult.objects.count()) == (0, 0)
