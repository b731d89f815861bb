"""Circuit breakers that fail, and the options that they share with the sensors, which wait instead."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from airflow.providers.common.compat.sdk import AirflowException, BaseOperator

SILENCE_KEY = "datahub_silence_circuit_breakers"
_UNITS = ((86400, "day"), (3600, "hour"), (60, "minute"))


class CheckTask(BaseOperator):
    """`check_kind` names a check of `transport.checks`, whose options are the attributes in `check_fields`."""

    check_kind: str
    check_fields: Sequence[str]

    def __init__(
        self,
        *,
        urn: str | Sequence[str],
        conn_id: str = "metahub_default",
        datahub_rest_conn_id: str | None = None,
        time_delta: timedelta | None = None,
        index_lag: timedelta | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.urn = urn
        self.conn_id = conn_id
        self.datahub_rest_conn_id = datahub_rest_conn_id
        self.time_delta = time_delta
        self.index_lag = index_lag

    @property
    def _conn_id(self) -> str:
        return self.datahub_rest_conn_id or self.conn_id

    def _check(self) -> Any:
        from airflow_provider_metahub.transport.checks import CHECKS

        options = {name: getattr(self, name) for name in self.check_fields}
        return CHECKS[self.check_kind].parse(options, f"task {self.task_id!r}")

    def _log_verdict(self, verdict: str, check: Any) -> None:
        from airflow_provider_metahub.plugin.link import with_links

        links = with_links(check.urn, self._conn_id) or " No dataset was named."
        self.log.info("%s: each dataset must have %s.%s", verdict, self._condition(check), links)

    def _condition(self, check: Any) -> str:
        raise NotImplementedError

    def _is_silenced(self, context: Any) -> bool:
        silenced = str((context["dag_run"].conf or {}).get(SILENCE_KEY, False)).lower() != "false"
        if silenced:
            self.log.warning("Nothing is checked, because the run's conf has %s", SILENCE_KEY)
        return silenced


class AssertionTask(CheckTask):
    check_kind = "assertion"
    check_fields = ("urn", "time_delta", "index_lag", "check_last_assertion_time")
    template_fields: Sequence[str] = ("urn", "conn_id", "datahub_rest_conn_id")

    def __init__(self, *, check_last_assertion_time: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.check_last_assertion_time = check_last_assertion_time

    def _condition(self, check: Any) -> str:
        period = _period(check.time_delta)
        since = f"since its last change, or {period} if none is known" if check.check_last_assertion_time else period
        return f"an assertion that passed and none that failed {since}"


class OperationTask(CheckTask):
    check_kind = "operation"
    check_fields = ("urn", "time_delta", "index_lag", "partition", "source_type", "operation_type")
    template_fields: Sequence[str] = (*AssertionTask.template_fields, "partition", "source_type", "operation_type")

    def __init__(
        self,
        *,
        partition: str | None = None,
        source_type: str | None = None,
        operation_type: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.partition = partition
        self.source_type = source_type
        self.operation_type = operation_type

    def _condition(self, check: Any) -> str:
        options = {name: getattr(check, name) for name in ("operation_type", "source_type", "partition")}
        asked = ", ".join(f"{name} {value}" for name, value in options.items() if value)
        return f"an operation{asked and f' with {asked}'} {_period(check.time_delta)}"


def _period(length: timedelta) -> str:
    seconds = length.total_seconds()
    size, unit = next((each for each in _UNITS if seconds % each[0] == 0), (1, "second"))
    return f"in the last {unit}" if seconds == size else f"in the last {seconds / size:g} {unit}s"


class _CheckOperator(CheckTask):
    def execute(self, context: Any) -> bool:
        from airflow_provider_metahub.hooks.connection.lookup import find_connection, read_connection, require_client

        if self._is_silenced(context):
            return True
        check = self._check()
        with require_client(read_connection(find_connection(self._conn_id)), self._conn_id) as client:
            obstacles = check.obstacles(client, final=True)
        self._log_verdict("The check failed" if obstacles else "The check passed", check)
        if obstacles:
            raise AirflowException("; ".join(obstacles))
        return True


class AssertionCheckOperator(AssertionTask, _CheckOperator):
    """Fail unless, of each dataset's recent assertions, one passed and none ended in FAILURE or ERROR.

    :param urn: one dataset or a list (templated).
    :param conn_id: a connection that can read over REST; `datahub_rest_conn_id` is another name for it.
    :param check_last_assertion_time: count only results that are newer than the dataset's last operation.
    :param time_delta: otherwise, or if it has no operation, how old a result may be. One day by default.
    :param index_lag: how long DataHub may take to show a result, which the task waits out. 10 seconds by default.
    """


class OperationCheckOperator(OperationTask, _CheckOperator):
    """Fail unless each dataset was changed within `time_delta`, by default one day.

    :param urn: one dataset or a list (templated).
    :param conn_id: a connection that can read over REST; `datahub_rest_conn_id` is another name for it.
    :param partition: count only operations on this partition (templated).
    :param source_type: count only DATA_PROCESS or DATA_PLATFORM operations (templated).
    :param operation_type: count only operations of this type, such as INSERT (templated).
    :param index_lag: how long DataHub may take to show an operation, which is waited out before failing. 10 seconds.
    """
