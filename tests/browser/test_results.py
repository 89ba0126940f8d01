import pytest

from modeling.quality.analysis import Settings, analyze
from modeling.reports.folder import write_analysis
from tests.browser.conftest import PHONE, sign_in
from tests.browser.test_accessibility import check
from tests.building import truly
from tests.reports.test_sections import SMALL, votes
from tests.results.conftest import dissenting, label

pytestmark = pytest.mark.browser


def test_the_report_sorts_filters_and_downloads_by_itself(new_page, tmp_path):
    write_analysis(analyze(votes(SMALL), Settings()), tmp_path)
    page = new_page()
    page.goto((tmp_path / "report.html").as_uri())
    names = page.locator("#gallery li strong").all_inner_texts
    assert names() == ["tied", "most", "sure", "alone"]
    page.get_by_label("Order", exact=True).select_option("agreed")
    assert names() == ["sure", "most", "tied", "alone"]
    page.get_by_label("Leading label", exact=True).select_option("A")
    assert names() == ["sure", "alone"]
    page.get_by_label("Band before RE").select_option("Almost Perfect")
    assert names() == ["sure"]
    with page.expect_download() as download:
        page.get_by_label("Items in each band, as PDF").click()
    assert download.value.path().read_bytes().startswith(b"%PDF")


def test_every_section_is_accessible_on_a_dark_phone(live_server, new_page, study):
    label(study, truly, truly, dissenting)
    page = new_page(PHONE, color_scheme="dark")
    sign_in(page, live_server.url)
    page.goto(f"{live_server.url}/studies/{study.id}/results/")
    for name in ("Kappa and RE", "Annotators", "Checks", "Reports and other settings"):
        page.get_by_role("link", name=name, exact=True).click()
        page.wait_for_load_state()
        check(page)


def test_a_laptop_shows_every_stage_of_the_agreement_table(live_server, new_page, study):
    label(study, truly, truly, dissenting)
    page = new_page()
    sign_in(page, live_server.url)
    page.goto(f"{live_server.url}/studies/{study.id}/results/")
    table = page.get_by_role("region", name="Agreement at each stage")
    assert table.get_by_role("columnheader").last.inner_text() == "After AP and RE"
    assert table.evaluate("region => region.scrollWidth - region.clientWidth") == 0
