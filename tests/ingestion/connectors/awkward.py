"""A connector for the official package that does what its `then` says after one record."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

from datahub.emitter.mcp import MetadataChangeProposalWrapper
from datahub.ingestion.api.source import Source, SourceReport
from datahub.metadata.schema_classes import DatasetPropertiesClass


class Awkward(Source):
    def __init__(self, options, ctx):
        super().__init__(ctx)
        self.options, self.report = options, SourceReport()

    @classmethod
    def create(cls, options, ctx):
        return cls(options, ctx)

    def get_report(self):
        return self.report

    def get_workunits(self):
        print(f"logging in with {self.options.get('password')}")
        properties = DatasetPropertiesClass(description="Größe 📦")
        yield MetadataChangeProposalWrapper(entityUrn=self.options["urn"], aspect=properties).as_workunit()
        then = self.options["then"]
        if then == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        if then == "fail":
            self.report.failure("Could not list a schema", context="sales")
        if then == "go on after a bad record":
            for text in (42, "after"):
                properties = DatasetPropertiesClass(description=text)
                yield MetadataChangeProposalWrapper(entityUrn=self.options["urn"], aspect=properties).as_workunit()
        if then == "hang":
            pids = [os.getpid(), subprocess.Popen(["sleep", "600"]).pid]
            facts = {"pids": pids, "task_pid": os.getppid(), "variables": list(os.environ)}
            draft = Path(self.options["facts"] + ".part")
            draft.write_text(json.dumps(facts))
            draft.rename(self.options["facts"])
            time.sleep(600)
