"""PyMySQL connections that use TLS by the same rules on every release that we support.

Before 1.2, PyMySQL logs in without TLS when it was asked for TLS and the server offers none, and never uses TLS
unasked. Managed Airflow services pin such releases.
"""

from typing import Any

import pymysql
from pymysql.constants import CLIENT, CR


class _Connection(pymysql.connections.Connection):
    """For PyMySQL 1.1 alone, whose private methods can no longer change."""

    def __init__(self, **arguments: Any) -> None:
        self._tls_is_disabled = bool(arguments.get("ssl_disabled"))
        super().__init__(**arguments)

    def _request_authentication(self) -> None:
        # The server's greeting has been read, and nothing has been sent.
        is_offered = self.server_capabilities & CLIENT.SSL
        if self.client_flag & CLIENT.SSL and not is_offered:
            raise pymysql.OperationalError(CR.CR_SSL_CONNECTION_ERROR, "SSL was asked for, and the server offers none")
        if is_offered and not (self.client_flag & CLIENT.SSL or self._tls_is_disabled):
            self.ssl, self.ctx = True, self._create_ssl_ctx({})
            self.client_flag |= CLIENT.SSL
        super()._request_authentication()


def connect(**arguments: Any) -> Any:
    """Takes the arguments of `pymysql.connect`."""
    # A URL or a `${VARIABLE}` gives these as text, and PyMySQL takes any text for true.
    for switch in ("ssl_disabled", "ssl_verify_identity"):
        if str(arguments.get(switch)).lower() in ("false", "no", "off", "0"):
            del arguments[switch]
    if arguments.get("ssl_verify_identity"):
        # Older releases, 1.2.0 among them, do not infer this, and without a CA accept any certificate.
        arguments["ssl_verify_cert"] = True
    return (pymysql.connect if pymysql.VERSION >= (1, 2) else _Connection)(**arguments)
