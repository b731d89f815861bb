"""The official actions runner reads the sandbox's events from Kafka and from the poll route."""

import json
import os
import subprocess
from contextlib import contextmanager

from airflow_provider_metahub.sandbox import Sandbox
from tests.support.official import official_command
from tests.support.wire import ORDERS, RAW, operation, tags, unique_topics, upstreams, write

RECORDER = """
from datahub_actions.action.action import Action

class Recorder(Action):
    @classmethod
    def create(cls, config, ctx):
        action = cls()
        action.path = config["path"]
        return action

    def act(self, event):
        with open(self.path, "a") as file:
            print(event.as_json(), file=file)

    def close(self):
        pass
"""
POLLED = ["PlatformEvent_v1", "MetadataChangeLog_Versioned_v1", "MetadataChangeLog_Timeseries_v1"]
EXPECTED = {
    *(f"{name} UPSERT" for name in ("datasetKey", "browsePathsV2", "dataPlatformInstance")),
    *(f"{name} UPSERT" for name in ("globalTags", "upstreamLineage", "operation")),
    *("LIFECYCLE CREATE", "TAG ADD", "TaggedWith ADD", "DownstreamOf ADD"),
}


@contextmanager
def runner(folder, sandbox, sources):
    (folder / "recorder.py").write_text(RECORDER)
    arguments = []
    for name, source in sources.items():
        action = {"type": "recorder:Recorder", "config": {"path": str(folder / name)}}
        config = {"name": name, "source": source, "action": action, "datahub": {"server": sandbox.url}}
        (folder / name).touch()
        (folder / f"{name}.yml").write_text(json.dumps(config | {"options": {"failed_events_dir": f"{folder}/failed"}}))
        arguments += ["-c", folder / f"{name}.yml"]
    command = official_command("actions", *arguments)
    with subprocess.Popen(command, cwd=folder, env={**os.environ, "PYTHONPATH": str(folder)}) as process:
        try:
            yield process
        finally:
            process.kill()


def summary(event):
    kind = event.get("category") or event.get("relationshipType") or event["aspectName"]
    return f"{kind} {event.get('operation') or event['changeType']}"


def test_both_sources_deliver_every_event(kafka, tmp_path):
    topics = unique_topics("mcl", "mcl_timeseries", "pe")
    with Sandbox(kafka=kafka.bootstrap, topics=topics) as sandbox:
        write(sandbox, ORDERS, "globalTags", tags("pii"))
        write(sandbox, ORDERS, "upstreamLineage", upstreams(RAW))
        write(sandbox, ORDERS, "operation", operation(1))
        connection = {"bootstrap": kafka.bootstrap, "schema_registry_url": sandbox.registry_url}
        connection["consumer_config"] = {"auto.offset.reset": "earliest"}
        sources = {
            topics["pe"]: {"type": "kafka", "config": {"connection": connection, "topic_routes": topics}},
            "polled": {"type": "datahub-cloud", "config": {"topics": POLLED, "lookback_days": 1}},
        }

        def received(name):
            return [json.loads(line)["event"] for line in (tmp_path / name).read_text().split("\n")[:-1]]

        with runner(tmp_path, sandbox, sources) as process:
            sandbox.wait_for(
                lambda: process.poll() is not None or all(len(received(name)) >= len(EXPECTED) for name in sources), 180
            )

    for name in sources:
        events = {summary(event): event for event in received(name)}
        assert events.keys() == EXPECTED
        assert events["TAG ADD"]["parameters"]["tagUrn"] == "urn:li:tag:pii"
        assert json.loads(events["globalTags UPSERT"]["aspect"]["value"]) == tags("pii")
