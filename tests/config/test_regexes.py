"""Patterns that backtrack are refused wherever a user can give one, and harmless ones are not."""

import random
import re
import subprocess
import sys
from collections import Counter
from itertools import product

import pytest
import yaml

from airflow_provider_metahub.actions.builtin.metadata_change_sync import SyncConfig
from airflow_provider_metahub.config import AllowDenyPattern
from airflow_provider_metahub.config.regexes import compile_regex
from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.events.patterns import compile_pattern
from airflow_provider_metahub.ingestion.transformers.options import Rules
from tests.support.needs import ROOT, shared

FREEZES = r"^urn:li:tag:(\w+_?)+_pii$"
NAMES = "|".join(f"{letter}table_{number}" for letter in "abcdefghij" for number in range(30))
EXPONENTIAL = [
    r"(a+)+$",
    r"(a*)*b",
    r"(a|aa)+$",
    r"(a|a)*b",
    r"(.*,)*x",
    r"^(\w+\s?)*$",
    r"(\w|\d\d)+!",
    r"(?i)(ab|AB)+$",
    r"(a+?)+?b",
    r"(a{1,3})+b",
    r"(a+){2,1000}b",
    r"(?=(a+)+b)",
    r"(?!(a+)+b)",
    r"(?>(a+)+b)",
    r"(?:(a+)+b)?",
    r"(a+)+\b-",
    r"(a+)+(?=b)",
    r"(x)(a+)+\1",
    r"(a)(\1|a)*b",
    r"([\u0400-\u0410]|[\u0405-\u0420]x?)+!",
    r"(a|b|ab)*c",
    r"(x)?(?(1)(a+)+b|c)",
    r"((?>ab)|ab)+c",
    r"(a?a?)*b",
    r"(abcdefghijklmnop|\wbcdefghijklmnop)*!",
    r"(a*+|b+)+c",
]
POLYNOMIAL = [
    *[
        r"(.*a){12}",
        r".*.*.*.*.*.*x",
        r"^\w*\w*\w*\w*\w*\w*$",
        r"(a?){30}a{30}",
        r"(a|a){30}b",
        r"(|){30}$",
        r"(\w{1,20}){1,20}!",
        r".*a.*b.*c.*d.*e.*f.*g.*h.*i",
        r"(.*ab){15}c",
        r"(a|a){1000}",
    ],
    "x" * 200 + ".*" * 8 + "y",
]
HARMLESS = [
    *[
        r"^(\w+\.)*orders$",
        r"(a|b)*c",
        r".*foo.*bar.*",
        r"(\w+_?)+",
        r"(a+)+",
        r"(a|aa)+.*",
        r"(\w++_?)+_pii$",
        r"(?>\w+_?)+x",
        r"(?:\w+_?)++x",
        r"^(\d{1,3}\.){3}\d{1,3}$",
        r"^([0-9a-f]{32})+$",
        r"^(\w+(\.|$))+$",
        r"^(\w+\b\s*)+$",
        r"^((?!tmp).)*$",
        r"(\w+)\.\1+",
        r"(ab|AB)+$",
        r"a{100000}(b)+",
        r"^urn:li:dataset:\(.*,.*\..*\..*\..*,PROD\)$",
        r".*\..*\..*_tmp$",
        r"^(?=.*a)(?=.*b)(?=.*c)(?=.*d)(?=.*e).*$",
        r'"([^"\\]|\\.)*"',
        r"^[^.]*\.[^.]*\.[^.]*\.[^.]*\.[^.]*\.[^.]*\.x$",
        r"^([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)+[a-z]{2,}$",
        r"(.*)a.{20}(b)+$",
        r".*foo.*bar.*baz.*qux.*end",
        r"^\w+(_\w)?$",
        r"^[a-z]+(_[a-z]+)*$",
        r"(a*)*",
    ],
    f".*({NAMES}).*x",
    f"^(({NAMES}),)+$",
]


def refusal(expression, **options):
    try:
        compile_regex(expression, **options)
    except ValueError as error:
        return str(error)
    return ""


@pytest.mark.parametrize("expression", [*EXPONENTIAL, "(?x) (a+) + b"])
def test_an_ambiguous_loop_is_refused(expression):
    assert "rewrite it so that" in refusal(expression)


@pytest.mark.parametrize("expression", POLYNOMIAL, ids=lambda text: text[-40:])
def test_too_many_overlapping_parts_are_refused(expression):
    assert "more than 100,000,000 ways" in refusal(expression)


@pytest.mark.parametrize("expression", HARMLESS, ids=lambda text: text[:40])
def test_a_harmless_pattern_passes(expression):
    assert refusal(expression, searches=True) == ""


def test_the_analysis_has_an_end():
    assert "too complex to check" in refusal("((((a|b?){60}){60}){60}){60}c")


@pytest.mark.parametrize(
    ("expression", "cause"),
    [(FREEZES, "can backtrack"), ("a{99999999999999999999}", "not a regular"), ("(" * 2000, "not a regular")],
    ids=["backtracks", "count", "depth"],
)
@pytest.mark.parametrize(
    "read",
    [
        lambda text: compile_pattern({"$not": {"$regex": text}}),
        lambda text: AllowDenyPattern.parse({"deny": [text]}, "table_pattern"),
        lambda text: Rules[str].parse({"rules": {text: ["x"]}}, "tag_pattern"),
        lambda text: SyncConfig.parse({"gms_server": "http://127.0.0.1", "urn_regex": text}, "action"),
    ],
    ids=["filter", "deny", "rules", "urn_regex"],
)
def test_every_option_refuses_when_it_is_read(read, expression, cause):
    with pytest.raises(ConfigError, match=cause):
        read(expression)


def test_a_pattern_is_judged_in_the_case_in_which_it_is_matched():
    assert AllowDenyPattern.parse({"allow": "(ab|AB)+$", "ignoreCase": False}, "p").allowed("abAB")
    with pytest.raises(ConfigError, match="can backtrack"):
        AllowDenyPattern.parse({"allow": "(ab|AB)+$"}, "p")


def test_a_plain_pattern_does_not_load_the_analysis():
    program = (
        "import sys; from airflow_provider_metahub.config import AllowDenyPattern as P;"
        "P(allow=['.*foo.*bar.*', '^(a|b)_tmp$']);"
        "sys.exit('airflow_provider_metahub.config.backtracking' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], cwd=ROOT).returncode == 0


def patterns_in(node, key=""):
    if isinstance(node, yaml.MappingNode):
        for name, value in node.value:
            yield from [name.value] if key == "rules" else patterns_in(value, str(name.value))
    elif isinstance(node, yaml.SequenceNode):
        yield from (found for item in node.value for found in patterns_in(item, key))
    elif key in ("allow", "deny") or "regex" in key:
        yield node.value


def test_no_public_pattern_is_taken_to_backtrack():
    found = set()
    for path in (path for kind in ("recipes", "actions") for path in shared(f"data/public/{kind}").rglob("*.y*ml")):
        try:
            found.update(*map(patterns_in, yaml.compose_all(path.read_text(), yaml.CSafeLoader)))
        except yaml.YAMLError:
            continue
    assert len(found) > 10
    assert [text for text in found if "backtrack" in refusal(text, flags=re.IGNORECASE, searches=True)] == []


def generated(rng, depth):
    """A pattern, and a function that takes the ways to reach each place of a text to those after the pattern."""
    kind = rng.choice(["letter", "both", "both", "either", "many", "many"]) if depth else "letter"
    if kind == "letter":
        letters = rng.choice(["a", "b", "ab"])
        return f"[{letters}]", lambda text, at: Counter({i + 1: n for i, n in at.items() if text[i] in letters})
    (left, first), (right, second) = generated(rng, depth - 1), generated(rng, depth - 1)
    if kind == "both":
        return left + right, lambda text, at: second(text, first(text, at))
    if kind == "either":
        # Groups keep `re` from merging the branches into one set.
        return f"(?:({left})|({right}))", lambda text, at: first(text, at) + second(text, at)

    def many(text, at):
        ends = Counter()
        while at := first(text, at):
            ends += at
        return ends

    return f"(?:{left})+", many


def test_the_verdict_agrees_with_the_growth_of_paths():
    rng, verdicts = random.Random(17), Counter()
    words = ["".join(word) for size in range(1, 5) for word in product("ab", repeat=size)]
    for _ in range(60):
        body, follow = generated(rng, 2)

        def paths(text, follow=follow):
            at, count = Counter({0: 1}), 0
            while at := follow(text + "!", at):
                count += at.total()
            return count

        # Without ambiguity there is at most one path to each of the 60 places.
        explodes = any(paths((word * 60)[:60]) > 200 for word in words)
        assert bool(refusal(f"(?:{body})+$")) == explodes, body
        verdicts[explodes] += 1
    assert min(verdicts[True], verdicts[False]) > 10
