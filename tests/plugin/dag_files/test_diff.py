"""`metahub diff`: what a change of the DAG files removes, and what depends on that."""

import json

import pytest

from tests.support import wire
from tests.support.tokens import limited

pytestmark = pytest.mark.newest_sandbox

ORDERS = "sql('build', 'DROP TABLE IF EXISTS orders; CREATE TABLE orders AS SELECT id, country, amount FROM raw')"
REVENUE = "sql('sum', 'INSERT INTO revenue (place, total) SELECT country, sum(amount) FROM orders GROUP BY 1')"
WITHOUT_COUNTRY = ORDERS.replace(" country,", "")


def show(team, kind, title, table, *columns, owner="bi"):
    """A chart or a dashboard on a table. With no columns, the catalog does not say which it uses."""
    catalog, stamps = team.catalog, {"created": wire.STAMP, "lastModified": wire.STAMP}
    urn = catalog.own(f"urn:li:{kind}:(looker,{catalog.name(str(len(title)))})")
    source = (
        {"inputs": [{"string": table}]}
        if kind == "chart"
        else {"charts" if ":chart:" in table else "datasets": [table]}
    )
    catalog.write(urn, f"{kind}Info", {"title": title, "description": "", "lastModified": stamps, **source})
    catalog.write(urn, "ownership", {"owners": [{"owner": f"urn:li:corpGroup:{owner}", "type": "TECHNICAL_OWNER"}]})
    if columns:
        catalog.write(urn, "inputFields", {"fields": [{"schemaFieldUrn": wire.field(table, one)} for one in columns]})
    team.settle()
    return urn


@pytest.fixture
def shop(team):
    team.write("orders", ORDERS)
    team.write(
        "finance",
        f"{REVENUE}; sql('count', 'INSERT INTO ids (id) SELECT id FROM orders')",
        "default_args={'owner': 'ana'}",
    )
    team.sync()
    return team


def test_dropping_a_column_names_the_column_the_task_of_another_dag_and_the_dashboard(shop):
    show(shop, "dashboard", "Sales by country", show(shop, "chart", "Map", shop.table("revenue"), "place"))
    show(shop, "chart", "Totals", shop.table("revenue"), "total")
    with limited(shop.catalog) as reader:
        shop.use_token(reader.token)
        assert shop.run("diff", "--fail-on-break").stdout == "No change.\n"

        shop.write("orders", WITHOUT_COUNTRY)
        text = shop.short(shop.run("diff", shop.dags, "--fail-on-break", status=1).stdout)

    assert text.splitlines() == [
        "Removed, and still needed:",
        "  column orders.country, by orders.build",
        "    breaks task finance.sum (owned by ana)",
        "    breaks table revenue (no owner)",
        "    breaks column revenue.place (no owner)",
        "    breaks chart Map (owned by bi)",
        "    breaks dashboard Sales by country (owned by bi)",
        "",
        "Edges:",
        "  task orders.build",
        "    no longer: raw.country -> orders.country",
        "",
        "1 removal would break 5 dependents.",
    ]


@pytest.mark.parametrize("consumer", [REVENUE.replace("country", "id"), REVENUE.replace("orders", "raw"), "pass"])
def test_a_consumer_that_the_change_also_updates_is_no_break(shop, consumer):
    shop.write("orders", WITHOUT_COUNTRY)
    shop.write("finance", consumer)

    found = shop.diff("--fail-on-break")

    [column] = [one for one in found["removed"] if one["name"] == "orders.country"]
    assert [one["name"] for one in column["updated"]] == ["finance.sum"]


@pytest.mark.sandbox_only
@pytest.mark.parametrize(
    "consumer",
    [
        REVENUE.replace("sum(amount)", "max(amount)"),
        "sql('sum', 'INSERT INTO revenue (total) SELECT amount FROM orders WHERE country IS NULL')",
        "sql('sum', 'INSERT INTO revenue (total) SELECT o.amount FROM orders o JOIN raw USING (country)')",
    ],
)
def test_an_edited_consumer_that_still_names_the_column_breaks(shop, consumer):
    shop.write("orders", WITHOUT_COUNTRY)
    shop.write("finance", consumer)

    assert shop.diff()["removals"]["orders.country"] >= {"finance.sum", "revenue"}


@pytest.mark.sandbox_only
def test_a_new_consumer_a_star_and_a_column_two_steps_away(shop):
    shop.write(
        "copies",
        "sql('all', 'CREATE TABLE copy AS SELECT * FROM orders') >> "
        "sql('far', 'INSERT INTO far (c) SELECT country FROM copy')",
    )
    shop.sync()
    shop.write("orders", WITHOUT_COUNTRY)
    shop.write("new", "sql('t', 'INSERT INTO fresh (c) SELECT country FROM orders')")

    found = shop.diff()

    assert found["removals"] == {
        "orders.country": {
            *("finance.sum", "revenue", "revenue.place", "copies.all", "copy", "copy.country"),
            *("copies.far", "far", "far.c", "new.t", "fresh", "fresh.c"),
        }
    }
    assert found["additions"] == {"new.t", "fresh"}


def test_readers_outside_the_files_count_by_what_the_catalog_knows_of_their_columns(shop):
    orders, catalog = shop.table("orders"), shop.catalog
    for name, column in {"by_country": "COUNTRY", "by_id": "id", "opaque": None}.items():
        edges = [wire.column_lineage(wire.field(shop.table(name), "c"), wire.field(orders, column))] if column else []
        catalog.write(shop.table(name), "upstreamLineage", wire.upstreams(orders, columns=edges))
    show(shop, "dashboard", "Everything", orders)
    shop.write("orders", WITHOUT_COUNTRY)
    shop.remove("finance")

    [column] = [one for one in shop.diff()["removed"] if one["kind"] == "column"]

    sureness = {one["name"]: one["is_sure"] for one in column["dependents"]}
    assert sureness == {"by_country": True, "by_country.c": True, "opaque": False, "Everything": False}


@pytest.mark.sandbox_only
@pytest.mark.parametrize(
    ("edition", "removals"),
    [
        (ORDERS.replace("'build'", "'renamed'"), {"orders.build": set()}),
        (ORDERS.replace("country", "'FR' AS country".replace("'", "\\'")), {}),
        (ORDERS.replace("id, country, amount", "*"), {}),
        (ORDERS.replace("id, country, amount FROM raw", "* FROM unheard_of"), {}),
        (ORDERS.replace("amount", "amount, 1 AS more"), {}),
        (
            f"{ORDERS} >> sql('trim', 'ALTER TABLE orders DROP COLUMN id')",
            {"orders.id": {"finance.count", "ids", "ids.id"}},
        ),
        (ORDERS.replace(" id,", " id AS key,"), {"orders.id": {"finance.count", "ids", "ids.id"}}),
        (
            ORDERS.replace("TABLE orders", "TABLE orders2").replace("EXISTS orders", "EXISTS orders2"),
            {"orders": {"finance.sum", "finance.count", "revenue", "ids"}},
        ),
        (
            f"{ORDERS} >> sql('tidy', 'DROP TABLE raw')",
            {"raw": {"orders.build", "orders", "finance.sum", "finance.count", "revenue", "ids"}},
        ),
    ],
)
def test_what_counts_as_removed(shop, edition, removals):
    shop.write("orders", edition)
    assert shop.diff()["removals"] == removals


@pytest.mark.sandbox_only
def test_a_column_with_no_edge_is_missed_through_the_tables_schema(team):
    team.write("orders", ORDERS.replace("amount", "amount, 1 AS one"))
    team.write("reader", "sql('t', 'INSERT INTO ones (n) SELECT one FROM orders')")
    team.sync()
    team.catalog.write(team.table("orders"), "schemaMetadata", wire.schema(*map(wire.column, ("id", "one"))))

    team.write("orders", ORDERS)
    assert team.diff()["removals"] == {"orders.one": {"reader.t", "ones", "ones.n"}}


def test_a_deleted_dag_breaks_its_readers_and_its_sensors_unless_another_job_writes_its_table(shop):
    shop.write("waiting", "ExternalTaskSensor(task_id='wait', external_dag_id='orders', external_task_id='build')")
    shop.sync()
    shop.remove("orders")

    readers = {"finance.sum", "finance.count", "revenue", "ids"}
    assert shop.diff()["removals"] == {"orders.build": {"waiting.wait"}, "orders": readers}
    assert shop.diff(shop.dags / "finance.py")["removals"] == {}

    spark = shop.catalog.job("spark", "elsewhere")
    shop.catalog.write(spark, "dataJobInputOutput", {"inputDatasets": [], "outputDatasets": [shop.table("orders")]})
    shop.settle()
    assert shop.diff()["removals"] == {"orders.build": {"waiting.wait"}}


@pytest.mark.sandbox_only
def test_python_tasks_are_judged_by_their_inlets_and_by_whether_they_were_edited(team):
    def write(code):
        team.write("export", f"task(lambda: {code}, task_id='t', inlets=[{team.table('orders')!r}])()")

    team.write("orders", ORDERS)
    write(1)
    team.sync()
    team.write("orders", WITHOUT_COUNTRY)
    [dependent] = team.diff()["removed"][0]["dependents"]
    assert (dependent["name"], dependent["is_sure"]) == ("export.t", False)

    write(2)
    text = team.run("diff", "--fail-on-break").stdout
    assert "no break: task export.t changes with it" in text and "1 task could not be fully compared" in text


@pytest.mark.sandbox_only
def test_a_machine_with_no_database_no_variables_or_no_connection_sees_no_break(shop, monkeypatch):
    monkeypatch.setenv("AIRFLOW_VAR_SOURCE", "raw")
    shop.write("orders", "sql('build', \"CREATE TABLE orders AS SELECT * FROM {{ var.value.get('source', 'test') }}\")")
    shop.sync()

    for loss in (
        shop.database.unlink,
        lambda: monkeypatch.delenv("AIRFLOW_VAR_SOURCE"),
        lambda: monkeypatch.delenv("AIRFLOW_CONN_SHOP"),
    ):
        loss()
        found = shop.diff("--fail-on-break")
        assert not (found["removed"] or found["added"] or found["tasks"])
    assert "SQL on connection 'shop', until that is defined" in shop.run("diff").stdout


@pytest.mark.sandbox_only
def test_most_dags_missing_are_not_taken_for_removed(team):
    for number in range(7):
        team.write(f"d{number}", ORDERS)
    team.sync()
    team.remove(*(f"d{number}" for number in range(1, 7)))

    found = team.diff()
    assert found["removed"] == [] and "6 of the catalog's 7 DAGs are not in these files" in found["notes"][0]


@pytest.mark.sandbox_only
def test_errors_exit_2(shop, tmp_path, quick_retries):
    (empty := tmp_path / "empty").mkdir()
    assert "there is no DAG to compare" in shop.run("diff", empty, status=2).stderr
    assert "does not exist" in shop.run("diff", tmp_path / "absent", status=2).stderr
    shop.use_token("wrong")
    assert "401" in shop.run("diff", status=2).stderr
    shop.use_token(shop.catalog.token)
    shop.write("orders", "1 / 0")
    assert (
        "nothing was compared, since orders.py fails to import (ZeroDivisionError, line 11)"
        in shop.run("diff", status=2).stderr
    )


@pytest.mark.sandbox_only
def test_names_stay_text_in_every_format(shop):
    from markdown_it import MarkdownIt

    title = "``<img src=x>`` @all [a](http://b) | \x1b[2J\n# **c**"
    show(shop, "dashboard", title, shop.table("orders"), owner="<b>`x")
    shop.write("orders", WITHOUT_COUNTRY)
    text, markdown, as_json = (shop.run("diff", "--format", one).stdout for one in ("text", "markdown", "json"))

    shown = title.replace("\x1b", "\\x1b").replace("\n", "\\n")
    assert f"    may break dashboard {shown} (owned by <b>`x)" in text.splitlines()
    inline = [child for token in MarkdownIt().parse(markdown) for child in token.children or ()]
    assert {one.type for one in inline} == {"text", "code_inline"}
    assert {shown, "<b>`x"} <= {one.content for one in inline if one.type == "code_inline"}
    assert title in [one["name"] for one in json.loads(as_json)["removed"][0]["dependents"]]


@pytest.mark.sandbox_only
def test_markdown_fits_into_a_comment(shop):
    columns = ", ".join(f"a_rather_long_name_{number}" for number in range(900))
    shop.write("wide", f"sql('t', 'CREATE TABLE wide AS SELECT {columns} FROM other')")
    shop.write("orders", WITHOUT_COUNTRY)

    markdown = shop.run("diff", "--format", "markdown").stdout

    assert len(markdown) < 65_536 and "`finance.sum`" in markdown and "does not fit" in markdown
