"""What the DAG files tell of a task that has not run, and what they leave to a run."""

import subprocess
import sys

import pytest

from tests.support import wire

pytestmark = [pytest.mark.newest_sandbox, pytest.mark.sandbox_only]

COPY = "INSERT INTO audit (order_id) SELECT id FROM raw"
TABLES = {"raw>", ">audit"}
COPIED = {*TABLES, "raw.id>audit.order_id"}
XCOM = "{{ ti.xcom_pull('other') }}"
KNOWN = {
    "plain": COPY,
    "date in a filter": COPY + " WHERE country = '{{ ds }}' AND id < {{ macros.ds_add(ds, 1)[:4] }}",
    "filters of dates": COPY + " WHERE country = '{{ data_interval_end | ds_nodash }}{{ run_id }}{{ dag.dag_id }}'",
    "param": COPY.replace("audit", "{{ params.target }}"),
    "variable": COPY.replace("audit", "{{ var.value.target }}"),
    "variable as JSON": COPY.replace("audit", "{{ var.json.tables.target }}"),
    "default of a variable": COPY.replace("audit", "{{ var.value.get('unset', 'audit') }}"),
    "default of the conf": COPY.replace("audit", "{{ dag_run.conf.get('table', 'audit') }}"),
    "conf in a literal": COPY + " WHERE country = '{{ dag_run.conf['country'] }}'",
    "xcom in a literal": f"{COPY} WHERE country = '{XCOM}'",
    "xcom as a value": f"{COPY} WHERE id > {XCOM} AND id IN {XCOM} AND amount IN ({XCOM}) LIMIT {XCOM}",
    "xcom with a fallback": COPY + " WHERE country = '{{ ti.xcom_pull('other') or 'FR' }}'",
    "loop over a param": COPY.replace(" id ", " {% for c in params.columns %}{{ c }}{% endfor %} "),
    "macro of the DAG": COPY.replace("audit", "{{ table_of('audit') }}"),
    "file": "copy.sql",
    "included file": "{% include 'copy.sql' %}",
    "list": [COPY, "SELECT '{{ ds }}'"],
}
UNKNOWN = {
    "xcom as a table": (COPY.replace("audit", XCOM), {"raw>"}),
    "xcom in a table's name": (COPY.replace("raw", f"raw_{XCOM.replace(')', ') | upper')}"), {">audit"}),
    "xcom as columns": (f"INSERT INTO audit (order_id, total) SELECT {XCOM}, amount FROM raw", TABLES),
    "xcom as all": (XCOM, set()),
    "branch on xcom": ("{% if ti.xcom_pull('other') is none %}DELETE FROM a{% else %}DELETE FROM b{% endif %}", set()),
    "branch on a copy": (
        "{% set x = ti.xcom_pull() %}{% if x is none %}SELECT 1{% else %}DELETE FROM b{% endif %}",
        set(),
    ),
    "choice by xcom": ("DELETE FROM {{ 'a' if ti.xcom_pull('other') is none else 'b' }}", set()),
    "number of xcom": ("DELETE FROM part_{{ ti.xcom_pull('other') | int }}", set()),
    "date in a name": (COPY.replace("audit", "audit_{{ ds_nodash }}"), {"raw>"}),
    "year in a name": (COPY.replace("audit", "audit_{{ logical_date.year }}"), {"raw>"}),
    "branch on the date": (COPY + "{% if logical_date.day == 1 %}; DELETE FROM monthly{% endif %}", COPIED),
    "unset variable": (COPY.replace("audit", "{{ var.value.unset }}"), {"raw>"}),
    "conf as a table": (COPY.replace("audit", "{{ dag_run.conf['table'] }}"), {"raw>"}),
    "param with no value": (COPY.replace("audit", "{{ params.empty }}"), {"raw>"}),
    "failing macro": (COPY.replace("audit", "{{ table_of() }}"), {"raw>"}),
    "missing file": ("absent.sql", set()),
}
ARGUMENTS = """params={"target": "audit", "columns": ["id"], "empty": None},
    user_defined_macros={"table_of": lambda name: name}"""


def task_id(case):
    return case.replace(" ", "_").replace("'", "")


def unknown_of(team):
    return {one["name"]: one["reasons"] for one in team.diff()["unknown"]}


@pytest.fixture
def variables(monkeypatch):
    monkeypatch.setenv("AIRFLOW_VAR_TARGET", "audit")
    monkeypatch.setenv("AIRFLOW_VAR_TABLES", '{"target": "audit"}')


def test_templates_that_need_no_run(team, variables):
    team.write_file("copy.sql", COPY + " WHERE country = '{{ ds }}'")
    team.write("d", "\n".join(f"sql({task_id(case)!r}, {text!r})" for case, text in KNOWN.items()), ARGUMENTS)

    assert "Only a run" not in team.sync()
    assert {case: team.edges(f"d.{task_id(case)}") for case in KNOWN} == dict.fromkeys(KNOWN, COPIED)


def test_what_only_a_run_knows_is_marked_and_never_guessed(team):
    team.write("d", "\n".join(f"sql({task_id(case)!r}, {text!r})" for case, (text, _) in UNKNOWN.items()), ARGUMENTS)

    assert f"Only a run can tell all the lineage of {len(UNKNOWN)} tasks" in team.sync()
    assert {case: team.edges(f"d.{task_id(case)}") for case in UNKNOWN} == {
        case: edges for case, (_, edges) in UNKNOWN.items()
    }
    assert "unknown0" not in str(unknown_of(team)) + str(team.catalog.sandbox.dump())


def test_a_date_in_a_name_is_known_where_it_folds(team):
    team.configure(fold_partitions=True)
    team.write("d", f"sql('t', {COPY.replace('audit', 'audit_{{ ds_nodash }}')!r})")

    assert "Only a run" not in team.sync()
    assert len(team.edges("d.t")) == 3


def test_no_task_is_run_and_the_database_is_not_changed(team, tmp_path):
    before = team.database.read_bytes()
    team.write(
        "d",
        f"""
        @task(inlets=[Asset("s3://lake/in")], outlets=[Asset("s3://lake/out")])
        def python():
            open({str(tmp_path / "ran")!r}, "w")

        sql("from_xcom", python()) >> sql("create", "DROP TABLE audit; CREATE TABLE copy AS SELECT * FROM raw")
        """,
    )
    team.sync()

    assert team.edges("d.python") == {"lake/in>", ">lake/out"}
    assert unknown_of(team).keys() == {"d.python", "d.from_xcom"}
    assert unknown_of(team)["d.python"] == ["what its Python code does"]
    assert team.database.read_bytes() == before and not (tmp_path / "ran").exists()


def test_mapped_tasks(team):
    team.write(
        "d",
        f"""
        days = task(lambda: [1], task_id="days")()
        mapped = lambda name, **given: SQLExecuteQueryOperator.partial(task_id=name, conn_id="shop", **given)
        mapped("listed").expand(sql=["DELETE FROM a", "DELETE FROM {{{{ 'b' }}}}"])
        mapped("kwargs").expand_kwargs([{{"sql": "DELETE FROM a"}}, {{"sql": "DELETE FROM b"}}])
        mapped("parameters", sql={COPY!r}).expand(parameters=days)
        mapped("xcom").expand(sql=days)
        mapped("xcom_kwargs").expand_kwargs(days)
        mapped("many").expand(sql=[f"DELETE FROM t{{n}}" for n in range(201)])
        """,
    )
    team.sync()

    assert team.edges("d.listed") == team.edges("d.kwargs") == {">a", ">b"}
    assert team.edges("d.parameters") == COPIED
    assert unknown_of(team).keys() == {"d.days", "d.xcom", "d.xcom_kwargs", "d.many"}
    assert not any(team.edges(name) for name in unknown_of(team))


def test_an_operator_with_code_of_its_own_is_not_taken_at_its_word(team):
    team.write(
        "d",
        f"""
        class Logging(SQLExecuteQueryOperator):
            def execute(self, context):
                print(self.sql)

        class Rewriting(SQLExecuteQueryOperator):
            def execute(self, context):
                self.sql = self.sql.replace("audit", "other")

        Logging(task_id="logging", conn_id="shop", sql={COPY!r})
        Rewriting(task_id="rewriting", conn_id="shop", sql={COPY!r})
        """,
    )
    team.sync()

    assert (team.edges("d.logging"), team.edges("d.rewriting")) == (COPIED, set())
    assert unknown_of(team) == {"d.logging": ["what Logging does"], "d.rewriting": ["what Rewriting does"]}


def test_an_extractor_gets_the_rendered_operator(team, monkeypatch):
    from airflow_provider_metahub.lineage.recording import EXTRACTORS

    monkeypatch.setitem(EXTRACTORS, "Upload", None)
    team.write(
        "d",
        """
        from airflow.providers.common.compat.sdk import BaseOperator
        from airflow_provider_metahub.lineage import extractor, record

        class Upload(BaseOperator):
            template_fields = ("keys",)

            def __init__(self, keys, **more):
                super().__init__(**more)
                self.keys = keys

        @extractor("Upload")
        def lineage(operator):
            record(outputs=[f"s3://lake/{key}" for key in operator.keys])

        Upload(task_id="t", keys=["{{ dag.dag_id }}", "{{ ds }}"])
        """,
    )
    team.sync()

    assert team.edges("d.t") == {">lake/d"}


def test_a_transfer_has_both_ends_and_its_columns(team):
    team.write(
        "d",
        """
        from airflow.providers.common.sql.operators.generic_transfer import GenericTransfer

        ends = {"source_conn_id": "shop", "destination_conn_id": "shop"}
        GenericTransfer(task_id="t", sql="SELECT id FROM raw", destination_table="audit", **ends)
        """,
    )
    team.sync()

    assert team.edges("d.t") == COPIED


def test_columns_come_from_upstream_tasks_the_database_the_catalog_and_other_dags(team):
    team.catalog.write(team.table("ingested"), "schemaMetadata", wire.schema(wire.column("known")))
    team.write(
        "b",
        """
        sql("make", "DROP TABLE audit; CREATE TABLE audit AS SELECT country AS place FROM raw") >> sql(
            "after", "CREATE TABLE one AS SELECT * FROM audit"
        ) >> sql("later", "CREATE TABLE two AS SELECT * FROM one")
        sql("beside", "CREATE TABLE three AS SELECT * FROM audit")
        sql("ingested", "CREATE TABLE four AS SELECT * FROM ingested")
        sql("alter", "ALTER TABLE raw ADD COLUMN more int") >> sql("altered", "CREATE TABLE five AS SELECT * FROM raw")
        """,
    )
    team.write("a", "sql('other', 'CREATE TABLE six AS SELECT * FROM two')")
    team.sync()

    def columns(name):
        return {edge for edge in team.edges(name) if "." in edge}

    assert (columns("b.after"), columns("b.later")) == ({"audit.place>one.place"}, {"one.place>two.place"})
    assert columns("b.beside") == {"audit.order_id>three.order_id", "audit.total>three.total"}
    assert (columns("b.ingested"), columns("a.other")) == ({"ingested.known>four.known"}, {"two.place>six.place"})
    assert team.edges("b.altered") == {"raw>", ">five"}


def test_a_database_that_does_not_answer_is_asked_once(team, caplog):
    team.connect("shop", conn_type="postgres", host="127.0.0.1", port=9, schema="db", password="planted")
    team.write("d", f"[sql(f't{{n}}', {COPY!r}) for n in range(3)]")

    output = team.sync()

    assert "db.public.raw>" in team.edges("d.t2")
    assert caplog.text.count("does not answer") == 1 and "planted" not in caplog.text + output


@pytest.mark.service
@pytest.mark.newest_sandbox
def test_that_warning_shows_although_the_command_silences_airflow(team, monkeypatch):
    team.connect("shop", conn_type="postgres", host="127.0.0.1", port=9, schema="db")
    team.write("d", f"sql('t', {COPY!r})")
    monkeypatch.delenv("AIRFLOW__LOGGING__LOGGING_LEVEL")
    command = [sys.executable, "-m", "airflow_provider_metahub.cli", "diff"]

    done = subprocess.run(command, capture_output=True, text=True)

    assert (done.returncode, done.stderr.count("does not answer")) == (0, 1), done.stderr
