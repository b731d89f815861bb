"""Removes from a real DataHub what the tests wrote.

That waits until they have all ended, since each delete holds up the search index of a 1.3 quickstart for seconds.
"""

import json
import uuid
from concurrent.futures import ThreadPoolExecutor

from tests.support import wire

_TIMESERIES = {
    "assertion": ["assertionRunEvent"],
    "dataJob": ["datahubIngestionCheckpoint"],
    "dataProcessInstance": ["dataProcessInstanceRunEvent"],
    "dataset": ["operation", "datasetProfile"],
}


class Leftovers:
    """They are `urns`, and each entity that the change log shows with `prefix` in its URN or in an aspect."""

    def __init__(self):
        self.prefix = f"mhtest{uuid.uuid4().hex[:7]}"
        self.urns = set()
        self._catalog = self._offset = None

    def watch(self, catalog):
        if not self._catalog:
            self._catalog = catalog
            self._offset = self._poll(limit=0)["offsetId"]

    def remove(self):
        if not self._offset:
            return
        while (page := self._poll(limit=2000, offsetId=self._offset))["events"]:
            self._offset = page["offsetId"]
            ours = (json.loads(event["value"]) for event in page["events"] if self.prefix in event["value"])
            self.urns.update(change["entityUrn"]["string"] for change in ours)
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(self._remove, self.urns))

    def _remove(self, urn):
        """Rest.li's delete would take timeseries values too, but on 1.3 needs seconds for each possible kind."""
        for name in _TIMESERIES.get(urn.split(":")[2], ()):
            body = {"urn": urn, "entity": urn.split(":")[2], "aspect": name, "limit": 1}
            answer = self._catalog.call("POST", "/aspects", body, action="getTimeseriesAspectValues")
            if answer.status == 200 and answer.json()["value"]["values"]:
                self._catalog.call("POST", "/entities", {"urn": urn, "aspectName": name}, action="delete")
        self._catalog.call("DELETE", wire.entity_path(urn))

    def _poll(self, **query):
        def answered():
            topic = self._catalog.topics["mcl"]
            answer = self._catalog.call("GET", "/openapi/v1/events/poll", topic=topic, pollTimeoutSeconds=5, **query)
            return answer.status == 200 and answer.json()

        return self._catalog.wait_for(answered)
