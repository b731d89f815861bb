"""Secrets are hidden, and the rest of a message stays readable."""

import pytest

from airflow_provider_metahub.config import redact, register_secret, secrets
from airflow_provider_metahub.config.secret_keys import secrets_in
from airflow_provider_metahub.transport import HttpConfig
from airflow_provider_metahub.transport.kafka.oauth import find_callback

URN = "urn:li:dataset:(urn:li:dataPlatform:postgres,datahub.shop2024.my orders,PROD)"


@pytest.mark.parametrize("secret", ["datahub", "postgres", "PROD", "shop2024", "orders"])
def test_a_short_secret_leaves_urns_whole(secret):
    register_secret(secret)
    for urn in (URN, f"urn:li:schemaField:({URN},{secret})", f"urn:li:corpuser:{secret}"):
        assert redact(f"status of {urn}: refused ({secret})") == f"status of {urn}: refused (***)"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("cannot reach http://datahub:8080 or datahub-gms", None),
        ("the table datahub.public.orders in /var/datahub/data; see acryl-datahub and datahub_api", None),
        ("postgresql://etl:datahub@db/datahub", "postgresql://etl:***@db/datahub"),
        ("the password datahub is wrong: datahub.", "the password *** is wrong: ***."),
        ('password=datahub&user={"pwd": "datahub"}', 'password=***&user={"pwd": "***"}'),
        (r"PWD%3Ddatahub%3B line\ndatahub", r"PWD%3D***%3B line\n***"),
    ],
)
def test_a_password_that_is_a_word_is_hidden_where_it_stands_alone(text, shown):
    register_secret("datahub")
    assert redact(text) == (shown or text)


def test_any_other_secret_is_hidden_inside_names_too():
    register_secret("hunter22", "a-long-token-of-letters")
    assert redact("-phunter22 /x/hunter22/y urn:li:tag:a-long-token-of-letters") == "-p*** /x/***/y urn:li:tag:***"


def test_a_header_is_secret_by_its_name_or_its_value():
    headers = {
        "X-Env": "PROD",
        "X-Team": "data-platform",
        "X-Api-Key": "sesame",
        "X-Gateway": "qZrTxkPw",
        "X-Id": "a1b2c3",
    }
    HttpConfig(server="http://localhost", extra_headers=headers)

    assert redact(" ".join(headers.values())) == "PROD data-platform *** *** ***"
    assert secrets_in({"sink": {"extra_headers": headers}}) == ["sesame", "qZrTxkPw", "a1b2c3"]


@pytest.mark.parametrize(
    "options",
    [
        {"pasword": "hunter22"},
        {"api_tokne": "hunter22"},
        {"dsn": "host=db password='hunter22' user=etl"},
        {"uri": "mssql+pyodbc:///?odbc_connect=UID%3Detl%3BPWD%3Dhunter22%3BAPP%3Dx"},
    ],
)
def test_a_secret_is_found_under_a_misspelt_key_and_in_a_connection_string(options):
    assert secrets_in({"database": "shop", **options}) == ["hunter22"]


def test_renewed_tokens_are_forgotten_and_push_out_no_password():
    register_secret("made-up-Pa55word")
    tokens = (f"token.number.{number:06}" for number in range(10_000))
    renew = find_callback(lambda _: (next(tokens), 0))
    for _ in range(10_000):
        renew(None)

    assert len(secrets._secrets) + len(secrets._expiring) == 1 + secrets.MAX_EXPIRING
    assert redact("made-up-Pa55word token.number.009999 token.number.009900") == "*** *** ***"


def test_passwords_are_bounded_too_and_one_in_use_is_kept():
    for number in range(3 * secrets.MAX_SECRETS):
        register_secret(f"rotated-{number}", "made-up-Pa55word")

    assert len(secrets._secrets) == secrets.MAX_SECRETS
    assert redact("made-up-Pa55word") == "***"
