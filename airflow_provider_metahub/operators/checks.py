"""Circuit breakers that fail at once. The sensors of the same names wait instead."""

from typing import Any

from airflow.providers.common.compat.sdk import AirflowException

from airflow_provider_metahub.hooks.check_tasks import AssertionTask, CheckTask, OperationTask


class _CheckOperator(CheckTask):
    def execute(self, context: Any) -> bool:
        from airflow_provider_metahub.hooks.connection.lookup import find_connection
        from airflow_provider_metahub.triggers.waits import open_catalog

        if self._is_silenced(context):
            return True
        check = self._check()
        with open_catalog(find_connection(self._conn_id)) as client:
            if obstacles := check.obstacles(client):
                raise AirflowException("; ".join(obstacles))
        return True


class AssertionCheckOperator(AssertionTask, _CheckOperator):
    """Fail unless, of each dataset's recent assertions, one passed and none ended in FAILURE or ERROR.

    :param urn: one dataset or a list (templated).
    :param conn_id: a `metahub_rest` connection; `datahub_rest_conn_id` is another name for it.
    :param check_last_assertion_time: count only results that are newer than the dataset's last operation.
    :param time_delta: otherwise, or if it has no operation, how old a result may be. One day by default.
    """


class OperationCheckOperator(OperationTask, _CheckOperator):
    """Fail unless each dataset was changed within `time_delta`, by default one day.

    :param urn: one dataset or a list (templated).
    :param conn_id: a `metahub_rest` connection; `datahub_rest_conn_id` is another name for it.
    :param partition: count only operations on this partition (templated).
    :param source_type: count only DATA_PROCESS or DATA_PLATFORM operations (templated).
    :param operation_type: count only operations of this type, such as INSERT (templated).
    """
