"""Runs an operator or a function in this process, as the listener would see it, and sends its lineage."""

import json
from types import SimpleNamespace

from msgspec.structs import replace

from airflow_provider_metahub.lineage.summary import summary_of
from airflow_provider_metahub.model import Urn
from airflow_provider_metahub.transport import Deadline
from tests.lineage.world import LOAD, PATIENT_SECONDS, task_end


def connect(monkeypatch, conn_id, database, **changes):
    """Define an Airflow connection to one of the tests' databases."""
    kind = "postgres" if database.driver.startswith("postgres") else "mysql"
    login = {"login": database.user, "password": database.password, "schema": database.name}
    fields = {"conn_type": kind, "host": database.host, "port": database.port, **login, **changes}
    monkeypatch.setenv(f"AIRFLOW_CONN_{conn_id.upper()}", json.dumps(fields))


class Ran:
    """`work` is a function, or an operator's class and `arguments` its arguments. Tables lose their database's name."""

    def __init__(self, world, work, *, run=1, fails=False, **arguments):
        from airflow.providers.common.compat.sdk import DAG
        from airflow.providers.common.compat.standard.operators import PythonOperator

        from airflow_provider_metahub.plugin.extraction.collect import Collector

        with DAG("daily", schedule=None):
            is_operator = isinstance(work, type)
            operator = (
                work(task_id="load", **arguments)
                if is_operator
                else PythonOperator(task_id="load", python_callable=work)
            )
        task_instance = SimpleNamespace(task=operator, task_id="load", map_index=-1, get_template_context=dict)
        task_instance._ti_context_from_server = SimpleNamespace(dag_run=SimpleNamespace(conf={}))
        collector = Collector(world.settings, task_instance)
        collector.mark_start()
        try:
            self.result = operator.execute({}) if is_operator else work()
            assert not fails
        except Exception as error:
            if not fails or type(error) is AssertionError:
                collector.abandon()
                raise
        state = "failed" if fails else "success"
        observed = collector.collect(Deadline(PATIENT_SECONDS), state, None)
        world.send(replace(task_end(LOAD, run, state), observed=observed))
        plan = world.sent.plan()
        self.lineage, self.report = plan.lineage, plan.report
        self.line = summary_of(self.report, self.lineage, world.sent.fates)

    @property
    def flow(self):
        """Such as `public.a public.b > public.c`."""
        return " > ".join(" ".join(map(_short, side)) for side in (self.lineage.inputs, self.lineage.outputs)).strip()

    @property
    def columns(self):
        ends = ([Urn.parse(field).parts for field in edge] for edge in self.lineage.columns)
        return {">".join(f"{_short(dataset).rpartition('.')[2]}.{name}" for dataset, name in edge) for edge in ends}

    @property
    def changes(self):
        return {_short(one.dataset): (one.effect, one.rows) for one in self.lineage.changes}

    @property
    def checks(self):
        return {(_short(one.dataset), one.name): one.result for one in self.lineage.checks}


def _short(urn):
    name = Urn.parse(urn).parts[1]
    return name if "/" in name else name.split(".", 1)[-1]
