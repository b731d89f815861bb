"""Puts a report that did not arrive into the outbox, and says so."""

import logging
from contextlib import suppress

from airflow_provider_metahub.errors import MetahubError
from airflow_provider_metahub.lineage.guards import within
from airflow_provider_metahub.lineage.report import Report
from airflow_provider_metahub.lineage.sending.catalogs import Catalogs
from airflow_provider_metahub.lineage.sending.outbox import Entry
from airflow_provider_metahub.transport import Deadline

log = logging.getLogger(__name__)


def put(catalogs: Catalogs, conn_id: str, report: Report, deadline: Deadline) -> Entry:
    return within(deadline.remaining, "writing to the outbox", lambda: catalogs.outbox().put(conn_id, report))


def keep(catalogs: Catalogs, conn_id: str, report: Report, reason: object, deadline: Deadline) -> bool:
    """False if the outbox cannot take it. Then the report is dropped, and counted."""
    try:
        put(catalogs, conn_id, report, deadline)
    except MetahubError as error:
        catalogs.count("dropped", 1)
        so_far = ""
        with suppress(MetahubError):
            dropped = within(deadline.remaining, "counting it", lambda: catalogs.outbox().count_drop())
            so_far = f"; it has dropped {dropped:,} so far"
        log.error("%s, and is dropped: %s%s", _unsent(conn_id, report, reason), error, so_far)
        return False
    tell_of_kept(catalogs, conn_id, report, reason)
    return True


def tell_of_kept(catalogs: Catalogs, conn_id: str, report: Report, reason: object) -> None:
    catalogs.count("spooled", 1)
    # The end of the same task says it again.
    level = logging.INFO if report.is_task_start else logging.WARNING
    log.log(level, "%s; it waits in the outbox at %s", _unsent(conn_id, report, reason), catalogs.outbox().location)


def _unsent(conn_id: str, report: Report, reason: object) -> str:
    return f"{report.subject} was not sent to connection {conn_id!r} ({reason})"
