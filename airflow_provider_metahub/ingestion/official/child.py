"""The script that the official package's interpreter runs. It imports nothing of ours and suits older Pythons.

Standard input brings one JSON line with the job and, later, the line `commit` if everything was delivered. The
descriptor named on the command line takes one JSON line per message, `[kind, body]`. The official `Pipeline` class is
not used, because every run of it asks public sites for newer versions. Whatever it does that shapes a record is done
here, in the same order.
"""

from __future__ import annotations

import contextlib
import copy
import importlib
import json
import logging
import os
import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from typing import IO, Any


def official(module: str, name: str) -> Any:
    return getattr(importlib.import_module(f"datahub.{module}"), name)


def send(channel: IO[str], kind: str, body: object = None) -> None:
    channel.write(json.dumps([kind, body], default=str) + "\n")
    channel.flush()


def follow_parent(delivered: threading.Event) -> None:
    """Standard input ends when the parent does, however it dies. This process leads a group, which goes with it."""
    while os.read(0, 64):
        delivered.set()
    os.killpg(0, signal.SIGKILL)


def make_context(config: Any, modes: dict[str, bool], stack: contextlib.ExitStack) -> Any:
    open_graph = official("ingestion.graph.client", "DataHubGraph")
    ctx = official("ingestion.api.common", "PipelineContext")(
        run_id=config.run_id,
        graph=open_graph(config.datahub_api) if config.datahub_api else None,
        pipeline_name=config.pipeline_name,
        pipeline_config=config,
        **modes,
    )
    if not ctx.graph and config.sink.config:
        # Only now: a context that is made with a graph takes the server's casing of dataset names.
        ctx.graph = open_graph(official("ingestion.graph.client", "DatahubClientConfig")(**config.sink.config))
    # Older releases have neither of these.
    with contextlib.suppress(ImportError, AttributeError):
        stack.enter_context(official("ingestion.api.global_context", "set_graph_context")(ctx.graph))
        attribution = official("sdk._attribution", "KnownAttribution").INGESTION
        stack.enter_context(official("sdk._attribution", "change_default_attribution")(attribution))
    return ctx


def plugin_class(kind: str, name: str) -> Any:
    module = "transform" if kind == "transformer" else kind
    return official(f"ingestion.{kind}.{module}_registry", f"{module}_registry").get(name)


def create(kind: str, section: Any, ctx: Any) -> Any:
    # A plugin may take keys out of its options, while others still read them from the context.
    return plugin_class(kind, section.type).create(copy.deepcopy(section.config), ctx)


def transformed(envelopes: Iterable[Any], transformers: list[Any]) -> Iterator[Any]:
    control = official("ingestion.api.common", "ControlRecord")
    for transformer in transformers:
        envelopes = transformer.transform(envelopes)
    return (each.record for each in envelopes if not isinstance(each.record, control))


def send_records(source: Any, extractor: Any, transformers: list[Any], channel: IO[str]) -> None:
    for workunit in source.get_workunits():
        try:
            envelopes = list(extractor.get_records(workunit))
        except Exception as error:  # noqa: BLE001 - one bad record does not cost the others
            send(channel, "failure", f"{workunit.id} is left out: {describe(error):.500}")
            continue
        for record in transformed(envelopes, transformers):
            if workunit.id.startswith("soft-delete-") and getattr(getattr(record, "aspect", None), "removed", False):
                # The parent holds these back until the rest is delivered.
                send(channel, "stale", record.entityUrn)
            else:
                send(channel, "record", record.to_obj())
    end = official("ingestion.api.common", "EndOfStream")()
    last = official("ingestion.api.common", "RecordEnvelope")(end, {"workunit_id": "end-of-stream"})
    for record in transformed([last], transformers):
        send(channel, "record", record.to_obj())


def send_findings(report: Any, channel: IO[str]) -> None:
    for kind, entries in (("failure", report.failures), ("warning", report.warnings)):
        for entry in entries:
            parts = [getattr(entry, "title", None), getattr(entry, "message", entry), *getattr(entry, "context", ())]
            send(channel, kind, ": ".join(str(part) for part in parts if part))


def ingest(job: dict[str, Any], channel: IO[str], delivered: threading.Event) -> None:
    config = official("ingestion.run.pipeline_config", "PipelineConfig").from_dict(job["recipe"])
    with contextlib.ExitStack() as stack:
        ctx = make_context(config, job["modes"], stack)
        # Closing a source is what prepares its checkpoint.
        with create("source", config.source, ctx) as source:
            extractor = plugin_class("extractor", config.source.extractor)(config.source.extractor_config, ctx)
            transformers = [create("transformer", each, ctx) for each in config.transformers]
            with contextlib.closing(extractor):
                send_records(source, extractor, transformers, channel)
        send_findings(source.get_report(), channel)
        send(channel, "done")
        delivered.wait()
        for _, committable in ctx.get_committables():
            if not (committable.commit_policy.name.endswith("NO_WARNINGS") and source.get_report().warnings):
                committable.commit()


def test_connection(section: dict[str, Any]) -> None:
    source_class = plugin_class("source", section["type"])
    if not hasattr(source_class, "test_connection"):
        raise NotImplementedError(f"the {section['type']} connector has no connection test")
    report = source_class.test_connection(section["config"])
    if report.internal_failure:
        raise ConnectionError(report.internal_failure_reason)
    if report.basic_connectivity and not report.basic_connectivity.capable:
        raise ConnectionError(report.basic_connectivity.failure_reason)


def describe(error: Exception) -> str:
    if type(error).__name__ == "ValidationError":
        # Its own text quotes the input, passwords included.
        problems = error.errors()  # type: ignore[attr-defined]
        return "; ".join(f"{'.'.join(map(str, each['loc'])) or 'config'}: {each['msg']}" for each in problems)
    return f"{type(error).__name__}: {error}"


def main() -> None:
    job = json.loads(sys.stdin.buffer.readline())
    delivered = threading.Event()
    threading.Thread(target=follow_parent, args=(delivered,), daemon=True).start()
    logging.basicConfig(level=logging.INFO, format="%(levelname)s %(name)s: %(message)s")
    with open(int(sys.argv[1]), "w", encoding="utf-8") as channel:
        os.set_inheritable(channel.fileno(), False)
        try:
            if job["test_connection"]:
                test_connection(job["recipe"]["source"])
            else:
                ingest(job, channel, delivered)
        except Exception as error:  # noqa: BLE001 - the connector's boundary: the parent reports it
            send(channel, "error", describe(error))
        else:
            send(channel, "done")


if __name__ == "__main__":
    # This folder's modules must not shadow a connector's; users' own sources are found from the working directory.
    sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(os.path.realpath(__file__))] + [os.getcwd()]
    main()
