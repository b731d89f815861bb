"""URLs, names, messages and the fuller form of SQL lose their credentials, and nothing else."""

import time

import pytest

from airflow_provider_metahub.lineage.entities import Dataset
from airflow_provider_metahub.lineage.masking import bare_uri, clean_urls, mask_credentials, mask_literals
from tests.support.planted import Planter


def references(name):
    return [str(Dataset("s3", name, "DEV", "eu")), f"urn:li:dataset:(urn:li:dataPlatform:s3,{name},PROD)"]


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("Reads postgresql://etl:X@db/shop.", "Reads postgresql://db/shop."),
        ("postgresql://etl@srv:p@s's@db/a@b", "postgresql://db/a@b"),
        ("s3://AKIA:/a+b/c@bucket/key", "s3://bucket/key"),
        ("git+https://X@host/repo", "git+https://host/repo"),
        ("[https://h/?token=X](https://h/?token=X), then", "[https://h/](https://h/), then"),
        ("https://h/x?apiKey=X&page=2&sig=X#X", "https://h/x?page=2"),
        ("https://h/x?token=X&amp;page=2", "https://h/x?page=2"),
        ('https://h/x?password="X"&a=1', "https://h/x?a=1"),
        ("https://h/x?next=https%3A%2F%2Fu%3AX%40h&a=1", "https://h/x?a=1"),
        ("https://a/?x=1,https://b/?key=X", "https://a/?x=1,https://b/"),
        ("https://h/run?code=" + "X" * 40, "https://h/run"),
        ("www.example.com/x?secret=X", "www.example.com/x"),
        ("jdbc:sqlserver://h;password={X;X};encrypt=true", "jdbc:sqlserver://h;encrypt=true"),
        ("jdbc:oracle:thin:scott/X@h:1521/shop", "jdbc:oracle:thin:@h:1521/shop"),
        ("https://hooks.slack.com/services/T0/B0/X", "https://hooks.slack.com/services/"),
    ],
)
def test_a_url_in_text_loses_its_credentials(text, cleaned):
    assert clean_urls(text) == cleaned


@pytest.mark.parametrize(
    "text",
    [
        "http://airflow:8080/dags/token/grid?dag_run_id=manual__2025-01-01T00%3A00%3A00%2B00%3A00&task_id=get_token"
        "&base_date=2025-01-01T00%3A00%3A00%2B0000&tab=logs&map_index=1",
        "http://airflow:8080/dags/secret/runs/ann@example.com/tasks/password/mapped/2?try_number=1",
        "http://airflow:8080/log?execution_date=2025-01-01&task_id=auth&dag_id=api_key",
        "http://airflow:8080/dags/d/grid?dag_run_id=refresh_token%3A2025",
        "https://wiki/page?id=7&author=ann&design=b&code=US&sort_key=a#token",
        "Is the password=secret? Ask ann@example.com, or see https://wiki,ann@example.com",
        '{"site":"http://h","owner":"ann@example.com"}',
        "http://[::1]:80/@ann and abfss://box@account.dfs.core.windows.net/x",
    ],
)
def test_other_urls_and_text_stay(text):
    assert clean_urls(text) == text


@pytest.mark.parametrize(
    ("name", "bare"),
    [
        ("k?X-Amz-Signature=X", "k"),
        ("box/k?sv=2024&se=2025-01-01&sig=X", "box/k"),
        ("https://etl:X@h/k?version=2", "https://h/k?version=2"),
        ("etl:X@db:5432/shop", "db:5432/shop"),
        ("db;pwd=X;database=shop", "db;database=shop"),
    ],
)
def test_a_name_loses_its_credentials(name, bare):
    assert [bare_uri(each) for each in references(name)] == references(bare)


@pytest.mark.parametrize(
    "name",
    [
        "shop.public.password",
        "bucket/token=a/day=1/what?.csv",
        "https://h/k?version=2&partition_key=a#b",
        "sftp://etl@h/a|b, c%2C é",
        "project:sales.orders@1700000000",
        "bigquery://project:sales/orders@1700000000",
        "file://C:/users/ann@example.com",
        "hdfs://node:8020/ann@example.com",
    ],
)
def test_a_name_without_credentials_keeps_its_urn(name):
    assert [bare_uri(each) for each in references(name)] == references(name)


def test_a_uri_loses_its_whole_query_and_keeps_an_azure_container():
    assert bare_uri("sftp://u:p?s@h/in.csv?version=1") == "sftp://h/in.csv"
    assert bare_uri("abfss://box@account.example.com/k?sig=X") == "abfss://box@account.example.com/k"


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("GET /x?api_key=X&page=2", "GET /x?api_key=***&page=2"),
        ("Bearer X was refused", "Bearer *** was refused"),
        ('{"password": "X", "user": "etl"}', '{"password": "***", "user": "etl"}'),
        ("{'password': 'X', 'user': 'etl'}", "{'password': '***', 'user': 'etl'}"),
        ("{'password': 'X X", "{'password': '***'"),
        ("KeyError: 'password' is not in 'options'", None),
        ("the token has expired; bypass=1", None),
    ],
)
def test_a_message_loses_its_credentials(text, masked):
    assert mask_credentials(text) == (masked or text)


@pytest.mark.parametrize("value", ["E'X'", "N'X'", "$$X$$", "$a$X$a$", '"X"', r"'a\'X'", "'a''X'"])
@pytest.mark.parametrize("start", ["PASSWORD", "IDENTIFIED WITH sha256_password BY", "AWS_SECRET_KEY ="])
def test_a_password_in_sql_is_masked_in_any_quoting(start, value):
    masked = mask_literals(f"ALTER USER u {start} {value} VALID UNTIL 'May'", str)

    assert "X" not in masked
    assert masked.endswith(" VALID UNTIL 'May'")


@pytest.mark.parametrize("written", ["it''s-known", r"it\'s-known"])
def test_a_known_secret_is_masked_although_a_template_escaped_its_quote(written):
    sql = "-- Ann's\nSELECT 'C:\\', 'O''Brien' FROM t WHERE k = '{}'"

    assert mask_literals(sql.format(written), lambda text: text.replace("it's-known", "***")) == sql.format("***")


@pytest.mark.parametrize("seed", range(5))
def test_no_planted_value_is_left_and_a_second_pass_changes_nothing(seed):
    planter = Planter(seed)
    for _ in range(40):
        cases = [(clean_urls, planter.doc()), (mask_credentials, planter.error()), (bare_uri, planter.url())]
        for clean, text in [*cases, *((bare_uri, each) for each in references(planter.dataset_name()))]:
            assert planter.found_in(text)
            assert planter.found_in(clean(text)) == [], text
            assert clean(clean(text)) == clean(text)


@pytest.mark.parametrize(
    "piece",
    [
        *("a", "a://", "a://b:", "a://b:c/", "@", ":", "?a", "?a=", "&a={", ";pwd={", "'", '="', "\\", "/*", " ", ",a"),
        *("password", "password ", "password='", "token $a$", "token $a", 'token\\":\\"', "jdbc:oracle:a:b/", "%25"),
    ],
)
def test_time_grows_only_with_the_length(piece):
    started = time.process_time()
    for start in ("", "password a://b:/?a="):
        text = start + piece * (50_000 // len(piece))
        for clean in (bare_uri, clean_urls, mask_credentials, lambda sql: mask_literals(sql, str)):
            clean(text)

    assert time.process_time() - started < 2


def test_the_page_of_a_run_is_cleaned_without_compiling_the_slow_pattern(monkeypatch):
    pages = ["http://h/dags/d/runs/r/tasks/t?try_number=1", "http://h/grid?dag_run_id=r&task_id=t&tab=logs&map_index=1"]
    with monkeypatch.context() as patch:
        patch.setattr("airflow_provider_metahub.lineage.masking._SECRET_PARAMETER", "(would not compile")
        cleaned = list(map(clean_urls, pages))

    assert cleaned == pages
    assert clean_urls("http://h/?tab=https%3A%2F%2Fme%3AX%40db%2F&task_id=t") == "http://h/?task_id=t"
