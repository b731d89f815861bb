"""What every emitter offers."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Protocol, Self

from airflow_provider_metahub.errors import MetahubError, RejectedError
from airflow_provider_metahub.model.proposal import Proposal
from airflow_provider_metahub.transport.deadline import Deadline

EmitCallback = Callable[[Exception | None, str], None]


class Failure(NamedTuple):
    """A proposal that was not delivered. Unless `error` is a RejectedError, it may succeed later."""

    proposal: Proposal
    error: MetahubError


def about(proposal: Proposal, error: RejectedError) -> RejectedError:
    """The same refusal, naming what was refused."""
    subject = f"{proposal.aspect_name} of {proposal.urn}: "
    if str(error).startswith(subject):
        return error
    hint = f" (may the token write {proposal.entity_type} entities?)" if error.status == 403 else ""
    return RejectedError(f"{subject}{error}{hint}", error.status)


def raise_first(errors: Iterable[MetahubError]) -> None:
    """Raise the first error, if there is one, with a note for each other one."""
    if distinct := list(dict.fromkeys(errors)):
        for other in distinct[1:]:
            distinct[0].add_note(f"also failed: {other}")
        raise distinct[0]


class Emitter(Protocol):
    """Sends records to DataHub, over REST or Kafka."""

    def emit(self, item: object, callback: EmitCallback | None = None) -> None:
        """Send one record. `callback(error, message)` is called once; without one, a failure raises."""

    def emit_all(self, items: Iterable[object]) -> None:
        """Send many records. The good ones are delivered before the first failure is raised."""

    def deliver(self, proposals: Sequence[Proposal], deadline: Deadline | None) -> list[Failure]:
        """Send in as few requests as possible, and return what failed, in order. For the provider's own use."""

    def flush(self) -> None:
        """Wait until everything emitted so far is delivered or has failed."""

    def close(self) -> None: ...

    def __enter__(self) -> Self: ...

    def __exit__(self, *_: object) -> None: ...
