"""Makes one dataset of the files and tables whose names differ only in a partition or the date of a run."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from airflow_provider_metahub.model.tables import canonical_platform
from airflow_provider_metahub.model.urns import Urn

_STORES = ("abs", "file", "gcs", "hdfs", "s3")
_MONTH, _DAY = r"(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
_TIME = r"(?:[Tt_ -]?\d\d(?:[:_-]?\d\d){0,2}(?:\.\d{1,6})?(?:Z|\+\d\d:?\d\d)?)?"
_DATE = re.compile(rf"(?<!\d)(?:19|20)\d\d([-_]?){_MONTH}\1{_DAY}{_TIME}(?!\d)")
_PARTITION = re.compile(rf"/(?:[^/=]+=[^/]*|(?:19|20)\d\d[-/]{_MONTH}|(?:\w+__)?{_DATE.pattern}(?:\.[\w.]+)?)(?=/|$)")
# As DataHub's BigQuery source can name the shards of a table. Without it, a dated copy would merge with its original.
_ANY_DATE = "yyyymmdd"
_VARIABLE = re.compile(r"\{[^}]*\}")


class StableNames:
    """`specs` are pairs of a platform and the pattern of a path spec. `folds` applies to what none of them matches."""

    def __init__(self, specs: Iterable[tuple[str, str]], instances: list[str], *, folds: bool) -> None:
        prefixes = ["", *(f"{instance}." for instance in instances)]
        self._specs = [(platform, (prefix + path).split("/")) for platform, path in specs for prefix in prefixes]
        self._folds = folds

    def folded(self, urn: str) -> str:
        if not (self._specs or self._folds) or not urn.startswith("urn:li:dataset:"):
            return urn
        platform, name, env = Urn.parse(urn).parts
        store = canonical_platform(platform)
        stable = self._by_spec(store, name.split("/")) or (_without_partition(store, name) if self._folds else name)
        return str(Urn("dataset", (platform, stable, env)))

    def _by_spec(self, platform: str, segments: list[str]) -> str | None:
        """A spec that matches the whole key comes first. A folder matches only the beginning of one."""
        matching = [spec for its, spec in self._specs if its == platform and _begins(spec, segments)]
        for spec in sorted(matching, key=lambda one: len(one) != len(segments) and one[-1] != "**"):
            depth = next((index for index, part in enumerate(spec) if "{table}" in part), None)
            if depth is None and len(spec) == len(segments):
                return "/".join(segments)
            if depth is not None and depth < len(segments):
                before, _, after = (_VARIABLE.sub("", part) for part in spec[depth].partition("{table}"))
                return "/".join([*segments[:depth], segments[depth].removeprefix(before).removesuffix(after)])
        return None


def looks_partitioned(urn: str) -> bool:
    platform, name, _ = Urn.parse(urn).parts
    return _without_partition(canonical_platform(platform), name) != name


def _begins(spec: list[str], segments: list[str]) -> bool:
    patterns = (_VARIABLE.sub("*", part).replace("[", "[[]") for part in spec)
    return (len(segments) <= len(spec) or spec[-1] == "**") and all(map(fnmatchcase, segments, patterns))


def _without_partition(platform: str, name: str) -> str:
    if platform not in _STORES:
        place, dot, table = name.rpartition(".")
        return place + dot + _DATE.sub(_ANY_DATE, table)
    start = name.find("/", 1)
    if start > 0 and (partition := _PARTITION.search(name, start)):
        name = name[: partition.start()]
    return name if start < 0 else name[:start] + _DATE.sub(_ANY_DATE, name[start:])
