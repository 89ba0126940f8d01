from django.core.management import call_command

from annotation.api.models import Token

STUDIES = "/api/v1/studies/"


def test_a_token_is_shown_once_stored_hashed_and_can_be_revoked(client, owner_client):
    secret = owner_client.post("/account/tokens/", {"name": "notebook"}).context["secret"]
    header = {"authorization": f"Bearer {secret}"}
    assert secret not in owner_client.get("/account/tokens/").text + str(Token.objects.values().get())
    assert client.get(STUDIES, headers=header).status_code == 200
    owner_client.post("/account/tokens/", {"revoke": Token.objects.get().id})
    assert client.get(STUDIES, headers=header).status_code == 401


def test_nobody_revokes_anothers_token(api, client, outsider):
    client.force_login(outsider)
    client.post("/account/tokens/", {"revoke": Token.objects.get().id})
    assert api.get(STUDIES).status_code == 200


def test_a_session_is_no_token(owner_client):
    assert owner_client.get(STUDIES).status_code == 401


def test_a_disabled_accounts_token_opens_nothing(api, owner):
    owner.is_active = False
    owner.save()
    assert api.get(STUDIES).status_code == 401


def test_the_schema_is_valid_and_its_page_lists_every_route(client, tmp_path):
    from drf_spectacular.management.commands.spectacular import Command

    call_command(Command(), "--validate", "--fail-on-warn", file=tmp_path / "schema.yml")
    page, paths = client.get("/api/").text, client.get("/api/openapi.json").json()["paths"]
    assert len(paths) > 10
    assert all(f"<code>{path}</code>" in page for path in paths)


def test_each_method_of_a_route_has_its_own_description(client):
    for path, operations in client.get("/api/openapi.json").json()["paths"].items():
        assert len({each["description"] for each in operations.values()}) == len(operations), path


def test_an_unknown_route_is_refused_in_json_and_an_unknown_page_is_not(api, client):
    for response in (api.get("/api/v1/nothing/"), client.post(f"{STUDIES}first/")):
        assert (response.status_code, list(response.json())) == (404, ["detail"])
    assert client.get(STUDIES.rstrip("/"))["Location"] == STUDIES
    page = client.get("/nothing/")
    assert (page.status_code, page["Content-Type"]) == (404, "text/html; charset=utf-8")
