"""The boundary between lineage and Airflow."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from airflow_provider_metahub.errors import MetahubError

log = logging.getLogger(__name__)


@contextmanager
def contained(doing: str) -> Iterator[None]:
    """Log a failure, and let it go no further."""
    try:
        yield
    except MetahubError as error:
        log.error("Metahub failed at %s: %s", doing, error)
    except Exception:
        log.exception("Metahub failed at %s", doing)
