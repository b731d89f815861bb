import pytest

from airflow_provider_metahub.config import expand_variables, load_config, parse_config
from airflow_provider_metahub.config.files import MAX_CONFIG_BYTES
from airflow_provider_metahub.errors import ConfigError

MEANT = {"source": {"type": "file", "config": {"path": "café 😀.json"}}}
TEXTS = {
    "yml": "source:\n  type: file\n  config:\n    path: café 😀.json\n",
    "json": '{\n\t"source": {"type": "file", "config": {"path": "café \\ud83d\\ude00.json"}}\n}\n',
    "toml": '[source]\ntype = "file"\n[source.config]\npath = "café 😀.json"\n',
}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("suffix", TEXTS)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, suffix, encoding, newline):
    path = tmp_path / f"recette é.{suffix}"
    path.write_text(TEXTS[suffix], encoding=encoding, newline=newline)
    assert load_config(path) == MEANT


@pytest.mark.parametrize("suffix", ["yml", "json"])
def test_what_powershell_writes_is_read(suffix):
    assert parse_config(TEXTS[suffix].encode("utf-16"), f"a.{suffix}") == MEANT


@pytest.mark.parametrize("text", ["0123", "1.10", "12:30", "no", "2024-01-02", "1_000", "0x1F"])
def test_text_that_yaml_would_alter_stays_text(text):
    assert parse_config(f"password: {text}", "a.yml") == {"password": text}


def test_plain_numbers_and_flags_keep_their_types():
    assert parse_config("a: 15\nb: 0.5\nc: true\nd: False", "a.yml") == {"a": 15, "b": 0.5, "c": True, "d": False}


def aliases(levels):
    lines = [f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 10)}]" for n in range(1, levels)]
    return "\n".join(["l0: &l0 [1]", *lines])


def merges(levels):
    lines = [f"l{n}: &l{n} {{<<: [{', '.join([f'*l{n - 1}'] * 10)}]}}" for n in range(1, levels)]
    return "\n".join(["l0: &l0 {a: 1}", *lines])


BAD = {
    "empty": ("", "is empty"),
    "a list": ("- a", "must hold a mapping"),
    "a repeated key": ("a: 1\nb: 2\na: 3", "line 3: 'a' is given twice"),
    "a repeated key in JSON": ('{\n\t"a": 1, "a": 2}', "'a' is given twice"),
    "two documents": ("a: 1\n---\n", "line 2: expected a single document"),
    **{
        f"unquoted {text}": (f"a: 1\npassword: {text}\n", "line 2: a value that starts with .* must be in quotes")
        for text in ("*hunter2", "&hunter2", "!hunter2", "!hunter2!x", "{{ hunter2 }}")
    },
    "a tab": ("a:\n\tpassword: hunter2", "line 2"),
    "latin-1": ("a: café".encode("latin-1"), "save it as UTF-8"),
    "too large": ("#" * (MAX_CONFIG_BYTES + 1), "larger than 4 MiB"),
    "deep": ("a: " + "[" * 100 + "]" * 100, "nested deeper than 64"),
    "very deep": ("a: " + "[" * 100_000, "nested deeper than 64"),
    "an alias of itself": ("a: &a [*a]", "nested deeper than 64"),
    "aliases of aliases": (aliases(30), "more than 500,000 values"),
    "merges of merges": (merges(30), "more than 500,000 values"),
    **{
        f"!!{text}": (f"a: !!{text}", "line 1: the value is not a valid !!")
        for text in ("bool hunter2", "int hunter2", "int ''", "float hunter2", "bool {=: true}", "timestamp {=: x}")
    },
    "a long number": ("a: " + "1" * 5000, "more than 1,000 digits"),
    "a long number in base 60": ("a: 1" + ":1" * 5000, "more than 1,000 digits"),
    "a long number in JSON": ('{"a": ' + "1" * 2000 + "}", "more than 1,000 digits"),
    "no character": (r'a: "\UFFFFFFFF"', "names no character"),
    "just past the last character": (r'a: "\U00110000"', "names no character"),
    "a merge of itself": ("a: &a {<<: *a}", "nested deeper than 64"),
    "aliased keys": (f"a: &a {'x' * 10_000}\nb: [{'{*a : 1},' * 900}]", "more than 8,000,000 characters"),
    "aliased pairs": (f"a: &a {'x' * 10_000}\nb: !!pairs [{'{k: *a},' * 900}]", "more than 8,000,000 characters"),
    "a Python tag": ("a: !!python/object/apply:os.getcwd []", "line 1"),
}


@pytest.mark.parametrize(("text", "cause"), BAD.values(), ids=BAD)
def test_a_bad_file_is_refused_with_its_cause(text, cause):
    with pytest.raises(ConfigError, match=cause) as raised:
        parse_config(text, "a.yml")
    assert "a.yml" in str(raised.value)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a." * 100_000 + "a = 1", "nested deeper than 64"),
        ("x = {" + '"a" . ' * 100_000 + "a = 1}", "nested deeper than 64"),
        ("a = " + "1" * 5000, "more than 1,000 digits"),
        ("a = 0x" + "f" * 5000, "more than 1,000 digits"),
        ("a = 2024-02-31", "Invalid date"),
    ],
    ids=range(5),
)
def test_bad_toml_is_refused_with_its_cause(text, cause):
    with pytest.raises(ConfigError, match=cause):
        parse_config(text, "a.toml")


@pytest.mark.parametrize("value", ["${A}" * 100, "$A" * 100, ["${B:-${A}}"] * 100], ids=range(3))
def test_variables_cannot_grow_a_config_without_end(value):
    with pytest.raises(ConfigError, match="more than 8,000,000 characters"):
        expand_variables({"a": value}, {"A": "x" * 100_000})


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ConfigError, match=r"cannot read .*absent\.yml: No such file"):
        load_config(tmp_path / "absent.yml")


def test_a_tilde_that_names_no_user_is_part_of_the_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "~draft.yml").write_text("a: 1")
    assert load_config("~draft.yml") == {"a": 1}
