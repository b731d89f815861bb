"""Keeps secrets and bound values out of what a task reports."""

from typing import Any

from airflow.providers.common.compat.sdk import redact

from airflow_provider_metahub.lineage.masking import mask_credentials

_MAX_ERROR_CHARACTERS, _MAX_MASKED_CHARACTERS = 500, 50_000
# The base classes that PEP 249 asks of every driver, and SQLAlchemy's own.
_DATABASE_ERRORS = frozenset({"DatabaseError", "InterfaceError", "StatementError"})


def hide_known(text: str) -> str:
    """Mask what Airflow would mask in a task's log."""
    return str(redact(text))


def error_text(error: Any, *, with_message: bool) -> str | None:
    """The class of an error, and perhaps its first line. A database's may quote bound values, so it is left out."""
    kind, message = type(error).__name__ if isinstance(error, BaseException) else None, ""
    if with_message and not _is_from_database(error):
        message = mask_credentials(hide_known(str(error)[:_MAX_MASKED_CHARACTERS])).strip()
    return ": ".join(filter(None, [kind, message.partition("\n")[0][:_MAX_ERROR_CHARACTERS]])) or None


def _is_from_database(error: Any) -> bool:
    seen = set()
    while isinstance(error, BaseException) and id(error) not in seen:
        if _DATABASE_ERRORS.intersection(base.__name__ for base in type(error).__mro__):
            return True
        seen.add(id(error))
        error = error.__cause__ or error.__context__
    return False
