"""The example configs, and the manual's, run as they are written."""

import json

import pytest

from airflow_provider_metahub.actions.config import PipelineConfig
from airflow_provider_metahub.config import parse_config
from airflow_provider_metahub.events.http.poll import decode_polled
from tests.actions.builtin.services import Slack
from tests.actions.running import metahub_actions, whole_lines
from tests.events.stream import avro_json, dataset, log_record, platform_record, tag_change, tag_event
from tests.support.manual import example
from tests.support.needs import ROOT
from tests.support.wire import ORDERS, tags, write

EXAMPLES = ROOT / "dags_examples"
DAG = """
from airflow.providers.common.compat.sdk import DAG, task

with DAG("review_pii_table", schedule=None):
    @task
    def review(dag_run=None):
        return dag_run.conf["metahub_event"]["event"]["entityUrn"]

    review()
"""


@pytest.mark.service
def test_a_tag_added_in_the_sandbox_is_printed(sandbox, runner):
    process = runner.start("-c", EXAMPLES / "tag_action.yml", env={"DATAHUB_GMS_URL": sandbox.url})
    process.wait_to_say("print_added_tags: reading PlatformEvent_v1")

    write(sandbox, ORDERS, "globalTags", tags("pii"))

    process.wait_to_say('"modifier": "urn:li:tag:pii"')
    assert process.stop() == 0
    assert process.output.count("Hello world!") == 1


def test_a_tag_starts_one_run_on_a_real_airflow_however_often_it_comes(airflow, stream, runner):
    airflow.add_dags(review_pii_table=DAG)
    env = {"KAFKA_BOOTSTRAP_SERVER": stream.broker.bootstrap, "SCHEMA_REGISTRY_URL": stream.registry.url}
    env |= {"PLATFORM_EVENT_TOPIC_NAME": stream.routes["pe"], "AIRFLOW_URL": airflow.url}
    env |= {"AIRFLOW_USER": "admin", "AIRFLOW_PASSWORD": "admin"}
    config = (EXAMPLES / "trigger_dag_action.yml").read_text()
    if airflow.is_2:
        airflow.start("webserver")
        config = config.replace("    dag_id:", "    api_version: v1\n    dag_id:")
    # The broker outlives the tests, and so would the group of the example's name.
    (runner.folder / "action.yml").write_text(config.replace("review_pii_tables", runner.name))
    process = runner.start("-c", runner.folder / "action.yml", env=env)
    process.wait_to_say("assigned")

    name = "shop.{{ 7 * 7 }}é"
    stream.send(*map(platform_record, [tag_change(name), tag_change(tag="gold"), tag_change(name)]))

    process.wait_to_say("exists already")
    assert process.stop() == 0
    [run] = airflow.runs("review_pii_table")
    assert run.run_id == f"metahub__{tag_event(name).id}"
    assert run.succeed().xcom("review") == dataset(name)


def test_the_manuals_first_config_posts_to_slack(stream, opened, runner):
    slack = opened(Slack())
    config = parse_config(example("actions.md", "Actions", "yaml"), "the manual")
    config["name"], config["action"]["config"]["api_url"] = runner.name, f"{slack.url}/api"
    config["source"]["config"]["topic_routes"] = stream.routes
    (runner.folder / "action.yml").write_text(json.dumps(config))
    env = {"KAFKA_BOOTSTRAP_SERVER": stream.broker.bootstrap, "SCHEMA_REGISTRY_URL": stream.registry.url}
    process = runner.start("-c", runner.folder / "action.yml", env=env | {"SLACK_BOT_TOKEN": slack.token})
    process.wait_to_say("assigned")

    stream.send(platform_record(tag_change("a", "gold")), platform_record(tag_change("b")))

    assert process.wait_until(lambda: slack.messages)[0]["text"].startswith("Tag pii added on b\n")


def test_the_manuals_filters_match_what_it_says():
    config = parse_config(example("actions.md", "Filters", "yaml"), "the manual")
    wanted = PipelineConfig.parse(
        {"name": "a", "source": {"type": ""}, "action": {"type": ""}} | config, ""
    ).event_filter()
    logged = [
        log_record(name, "globalTags", tags(tag)) for name, tag in (("a", "pii"), ("a", "gold"), ("tmp_a", "pii"))
    ]

    assert [bool(decode_polled("mcl", avro_json(record).encode(), wanted, {})) for record in logged] == [1, 0, 0]
    assert [wanted.matches(tag_event(category=name)) for name in ("OWNERSHIP", "DEPRECATION", "TAG")] == [1, 1, 0]


def test_the_manuals_custom_stages_run(tmp_path, monkeypatch):
    (tmp_path / "my_stages.py").write_text(example("actions.md", "Your own actions and transformers", "python"))
    (tmp_path / "action.yml").write_text(example("actions.md", "Your own actions and transformers", "yaml"))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path))
    (folder := tmp_path / "metahub/failed_events/list_changed").mkdir(parents=True)
    by_robot = tag_event("b", auditStamp={"time": 1, "actor": "urn:li:corpuser:robot"})
    (folder / "failed_events.log").write_text(f"{tag_event('a').as_json()}\n{by_robot.as_json()}\n")

    assert metahub_actions("replay", "-c", "action.yml").exit_code == 0
    assert whole_lines(tmp_path / "changed.txt") == [dataset("a")]
