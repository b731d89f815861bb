"""The connection forms and the catalog link, in a browser. METAHUB_SCREENSHOTS names a folder for pictures."""

import os
import re
from pathlib import Path
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from airflow_provider_metahub.provider_info.forms import KAFKA_FORM, REST_FORM
from airflow_provider_metahub.sandbox import Sandbox
from tests.transport.kafka.target import Target

PORT = "Port (Test needs it)"
DAG = """
from airflow.providers.common.compat.sdk import DAG
from airflow_provider_metahub.operators import EmitOperator
from airflow_provider_metahub.model import MetadataChangeProposalWrapper, aspects

with DAG("made_in_forms", schedule=None):
    record = MetadataChangeProposalWrapper(entityUrn="urn:li:tag:form", aspect=aspects.TagProperties(name="form"))
    for conn_id in ("form_rest", "form_kafka"):
        EmitOperator(task_id=conn_id, conn_id=conn_id, items=[record])
"""


@pytest.fixture
def guarded():
    with Sandbox(token="form-token-1") as sandbox:
        yield sandbox


def photograph(page, name):
    if folder := os.environ.get("METAHUB_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"), animations="disabled", full_page=True)


def add_connection(page, form, conn_id, standard, extra, choices=None):
    page.get_by_role("button", name="Add Connection").first.click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Connection ID").fill(conn_id)
    choose(page, dialog.get_by_label("Connection Type"), form.title)
    for label, value in standard.items():
        dialog.get_by_label(label, exact=True).fill(value)
    expect(dialog.get_by_label("Schema", exact=True)).to_have_count(0)
    photograph(page, f"{form.conn_type}-standard")
    dialog.get_by_role("button", name="Extra Fields", exact=True).click()
    for field in form.fields:
        expect(dialog.get_by_text(field.label, exact=True)).to_be_visible()
    for name, value in extra.items():
        dialog.locator(f"input[name=element_{name}]").fill(value)
    for label, value in (choices or {}).items():
        choose(page, dialog.get_by_label(label, exact=True), value)
    photograph(page, f"{form.conn_type}-extra")
    dialog.get_by_role("button", name="Save").click()
    expect(dialog).to_be_hidden()


def choose(page, box, option):
    box.fill(option)
    page.get_by_role("option", name=option, exact=True).click()


def press_test(page, conn_id):
    with page.expect_response("**/connections/test") as answer:
        page.get_by_role("row").filter(has_text=conn_id).get_by_role("button", name="Test Connection").click()
    return answer.value.json()


def test_airflow_3_tells_its_pages_of_every_field(airflow):
    hooks = {hook["connection_type"]: hook for hook in airflow.api("GET", "/ui/connections/hook_meta")}

    for form in (REST_FORM, KAFKA_FORM):
        assert set(hooks[form.conn_type]["extra_fields"]) == {field.name for field in form.fields}
        assert hooks[form.conn_type]["standard_fields"]["host"]["title"] == form.labels["host"]


def test_both_connections_are_made_tested_and_used_and_a_task_links_to_the_catalog(airflow, page, guarded, kafka):
    if airflow.version < (3, 3):
        pytest.skip("these steps follow the pages of Airflow 3.3")
    page.goto(f"{airflow.url}/connections?name_pattern=form_")
    with Target(kafka, registry_auth="reader:form-secret-2") as target:
        rest = {"Server": "127.0.0.1", PORT: str(guarded.port), "Access token": "form-token-1"}
        add_connection(page, REST_FORM, "form_rest", rest, {"timeout_sec": "90"})
        airflow.add_connection(
            "form_wrong", "metahub_rest", host=guarded.url, port=guarded.port, password="wrong-token"
        )
        host, port = kafka.sasl_bootstrap.split(":")
        brokers = {"Brokers": host, PORT: port, "SASL user": kafka.user, "SASL password": kafka.password}
        registry = {"schema_registry_user": "reader", "schema_registry_password": "form-secret-2"}
        registry |= {"schema_registry_url": target.sandbox.registry_url, "proposal_topic": target.topic}
        security = {"Security protocol": "SASL_PLAINTEXT", "SASL mechanism": "SCRAM-SHA-512"}
        add_connection(page, KAFKA_FORM, "form_kafka", brokers, registry, security)

        for conn_id, passes, words in [
            ("form_rest", True, "It accepts the credentials"),
            ("form_kafka", True, "The schema registry has its schema"),
            ("form_wrong", False, "Make a token in DataHub"),
        ]:
            answer = press_test(page, conn_id)
            assert answer.get("status") is passes and words in answer["message"], answer
        photograph(page, "tested")
        assert "form-secret-2" not in str(airflow.api("GET", "/connections/form_kafka"))

        airflow.add_dags(made_in_forms=DAG)
        run = airflow.trigger("made_in_forms").succeed()
        assert guarded.urns() == [message.key().decode() for message in target.messages()] == ["urn:li:tag:form"]

    page.goto(f"{airflow.url}/dags/made_in_forms/runs/{run.run_id}/tasks/form_rest/details")
    urn = "urn:li:dataJob:(urn:li:dataFlow:(airflow,made_in_forms,prod),form_rest)"
    link = page.get_by_role("link", name="Open in catalog")
    expect(link).to_have_attribute("href", f"{airflow.sandbox.url}/tasks/{quote(urn, safe='')}")
    photograph(page, "link")


def test_the_form_warns_of_an_empty_port_and_a_failed_test_shows_its_remedy(airflow, page):
    if airflow.version < (3, 3):
        pytest.skip("these steps follow the pages of Airflow 3.3")
    page.goto(f"{airflow.url}/connections?name_pattern=mistaken_")
    add_connection(page, REST_FORM, "mistaken_port", {"Server": airflow.url, PORT: ""}, {})
    assert "The host or port to test differs" in press_test(page, "mistaken_port")["detail"]

    own = {"Server": "127.0.0.1", PORT: airflow.url.rpartition(":")[2]}
    add_connection(page, REST_FORM, "mistaken_address", own, {})
    press_test(page, "mistaken_address")
    expect(page.get_by_text('is the address of Airflow, and not of DataHub. Correct "Server"')).to_be_visible()
    photograph(page, "mistaken")


def test_airflow_2_shows_both_forms_and_saves_and_tests_one(airflow2, page, guarded):
    airflow2.start("webserver")
    page.goto(f"{airflow2.url}/connection/add")
    page.locator("#username").fill("admin")
    page.locator("#password").fill("admin")
    page.get_by_role("button", name="Sign In").click()
    page.locator("#conn_id").fill("form_rest")
    for form in (KAFKA_FORM, REST_FORM):
        page.locator("#conn_type").select_option(form.conn_type, force=True)
        for label in [*form.labels.values(), *(field.label for field in form.fields)]:
            expect(page.locator("label:visible", has_text=re.compile(rf"^\s*{re.escape(label)}\s*$"))).to_have_count(1)
        expect(page.locator("#schema")).to_be_hidden()
        photograph(page, f"{form.conn_type}-2.11")

    page.locator("#host").fill(guarded.url)
    page.locator("#password").fill("form-token-1")
    page.locator("#extra__metahub_rest__timeout_sec").fill("90.5")
    page.get_by_role("button", name="Test").click()
    expect(page.get_by_text("It accepts the credentials")).to_be_visible()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Added Row")).to_be_visible()
    code = "from airflow_provider_metahub.hooks import MetahubHook\nconfig = MetahubHook('form_rest').config\n"
    assert airflow2.evaluate(code + "result = config.timeout_sec, config.disable_ssl_verification") == [90.5, False]
    airflow2.kill("webserver")
