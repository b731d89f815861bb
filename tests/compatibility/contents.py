"""Reads stored JSON, and compares it with what today's code makes of it."""

import json
from pathlib import Path


def read_json(path):
    return json.loads(Path(path).read_text())


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def lacking(old, new, where=""):
    """What `new` lacks of `old`. A mapping may have more keys, and a list its items in another order."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [
            problem
            for key, value in old.items()
            for problem in (lacking(value, new[key], f"{where}/{key}") if key in new else [f"{where}/{key} is gone"])
        ]
    if isinstance(old, list) and isinstance(new, list):
        if len(old) != len(new):
            return [f"{where} had {len(old)} items and has {len(new)}"]
        return [f"{where} lost {item}" for item in old if all(lacking(item, other) for other in new)]
    return [] if old == new else [f"{where} was {old!r} and is {new!r}"]
