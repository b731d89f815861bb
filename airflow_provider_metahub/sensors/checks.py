"""Circuit breakers that wait. The check operators fail instead."""

from typing import Any

from airflow.providers.common.compat.sdk import PokeReturnValue

from airflow_provider_metahub.operators.checks import AssertionTask, CheckTask, OperationTask
from airflow_provider_metahub.sensors.base import DeferrableSensor


class _CheckSensor(CheckTask, DeferrableSensor):
    _has_waited = False

    def poke(self, context: Any) -> PokeReturnValue:
        from airflow_provider_metahub.hooks.connection.lookup import find_connection
        from airflow_provider_metahub.triggers.deferred import CheckWaitTrigger
        from airflow_provider_metahub.triggers.waits import CheckWait

        if self._is_silenced(context):
            return PokeReturnValue(True, True)
        check = self._check()
        with CheckWait(find_connection(self._conn_id), check) as wait:
            passed = bool(wait.look())
        if passed or not self._has_waited:
            self._log_verdict("The check passed" if passed else "The check has not passed yet", check)
        self._has_waited = True
        if not passed and self.deferrable:
            self._hand_over(CheckWaitTrigger, self._conn_id, kind=self.check_kind, check=check.model_dump(mode="json"))
        return PokeReturnValue(passed, passed)

    def execute_complete(self, context: Any, event: dict[str, str]) -> Any:
        passed = super().execute_complete(context, event)
        self._log_verdict("The check passed", self._check())
        return passed


class AssertionSensor(AssertionTask, _CheckSensor):
    """Wait until `AssertionCheckOperator` would pass. It takes the same options, a sensor's, and `deferrable`."""


class OperationSensor(OperationTask, _CheckSensor):
    """Wait until `OperationCheckOperator` would pass. It takes the same options, a sensor's, and `deferrable`."""
