"""Why a report was not delivered, and whose fault that may be."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum, auto

from airflow_provider_metahub.errors import MetahubError, RejectedError, ServerFaultError, ThrottledError
from airflow_provider_metahub.lineage.sending.catalog_writer import Outcome
from airflow_provider_metahub.transport.retries import is_outage

log = logging.getLogger(__name__)


class Cause(Enum):
    #: The token, the address, the settings or a rate limit. Every report would fare the same.
    CONNECTION = auto()
    #: No answer. That is seldom one report's doing, but it may be too large, or displease a firewall.
    OUTAGE = auto()
    #: A 500, or a bug of ours.
    FAULT = auto()
    REFUSAL = auto()


def cause_of(error: Exception) -> Cause:
    if isinstance(error, RejectedError):
        return Cause.REFUSAL
    if isinstance(error, ServerFaultError | ValueError) or not isinstance(error, MetahubError):
        return Cause.FAULT
    return Cause.OUTAGE if is_outage(error) and not isinstance(error, ThrottledError) else Cause.CONNECTION


def refusal_in(outcome: Outcome) -> RejectedError | None:
    rejected = outcome.rejected
    return RejectedError(f"it rejected {len(rejected)} aspects, first {rejected[0]}") if rejected else None


class Unsent(dict[str, Exception]):
    """Why a report did not reach each connection. Whatever the cause, our own bug included, the report is kept."""

    @contextmanager
    def noting(self, *conn_ids: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            log.debug("A report was not delivered", exc_info=not isinstance(error, MetahubError))
            self.update(dict.fromkeys(conn_ids, error))
