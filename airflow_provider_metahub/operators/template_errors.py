"""Says where in a template Jinja failed, which Airflow's own error leaves out."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from traceback import walk_tb

from airflow_provider_metahub.config.secrets import redact
from airflow_provider_metahub.errors import ConfigError

# What Jinja cannot parse is often the rest of a password with a brace in it.
_QUOTED_SOURCE = re.compile(r", got ['\"].*|(?<=unexpected char) .*|(?<=unknown tag) .*")


@contextmanager
def naming_the_line(where: str) -> Iterator[None]:
    """Jinja's errors become ours. Those of a macro keep their type, which Airflow may act on, and get a note."""
    from jinja2 import TemplateError

    try:
        yield
    except TemplateError as error:
        problem = redact(_QUOTED_SOURCE.sub("", error.message or type(error).__name__))
        raise ConfigError(f"{_place(where, error)}: Jinja cannot render this: {problem}") from None
    except Exception as error:
        error.add_note(f"Raised while Jinja rendered {_place(where, error)}")
        raise


def _place(where: str, error: Exception) -> str:
    for frame, line in walk_tb(error.__traceback__):
        # Jinja rewrites a traceback to the template's own lines, but not on every way that Airflow calls it.
        if template := frame.f_globals.get("__jinja_template__"):
            return f"{where}, line {template.get_corresponding_lineno(line)}"
        if "__jinja_exception__" in frame.f_globals:
            return f"{where}, line {line}"
    return where
