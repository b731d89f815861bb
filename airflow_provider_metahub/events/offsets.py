"""Places in a topic, and the distances between them."""

import base64
from typing import NamedTuple, Self

import msgspec

from airflow_provider_metahub._decoders import decode


class Offset(NamedTuple):
    """The poll route's id is the Base64 of the next offset in each partition. Any other id has no `partitions`."""

    id: str
    partitions: dict[str, int]

    @classmethod
    def parse(cls, offset_id: str) -> Self:
        try:
            return cls(offset_id, decode(base64.b64decode(offset_id), dict[str, int]))
        except ValueError:
            return cls(offset_id, {})

    @classmethod
    def of(cls, partitions: dict[str, int]) -> Self:
        return cls(base64.b64encode(msgspec.json.encode(partitions)).decode(), partitions)

    def until(self, other: "Offset") -> int | None:
        """How many events lie after this place and before the other, or None if the ids do not say."""
        if shared := self.partitions.keys() & other.partitions.keys():
            return sum(max(0, other.partitions[name] - self.partitions[name]) for name in shared)
        return 0 if self.id == other.id else None

    def has_reached(self, other: "Offset") -> bool:
        return self.until(other) == 0

    def moved_up_to(self, other: "Offset") -> "Offset":
        partitions = {name: max(offset, self.partitions.get(name, 0)) for name, offset in other.partitions.items()}
        return Offset.of(partitions)
