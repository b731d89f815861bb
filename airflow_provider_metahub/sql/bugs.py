"""A failure of the parser itself becomes a problem of its statement, and is logged so that it can be found."""

import logging

log = logging.getLogger(__name__)


def log_bug(error: Exception) -> str:
    """Gives the name of its class. Its text is left out, since that may quote the SQL."""
    name = type(error).__name__
    log.debug("Reading SQL failed with %s", name, exc_info=RuntimeError(name).with_traceback(error.__traceback__))
    return name
