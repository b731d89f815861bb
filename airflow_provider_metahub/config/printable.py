"""Keeps a name from acting on the terminal or the log that shows it."""

import re

# Controls, line breaks, the marks that reorder text, and the halves of characters, which no stream can encode.
_UNSAFE = r"\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff"


def one_line(text: str) -> str:
    """The text with each such character as its escape."""
    return text if text.isprintable() else re.sub(rf"[\x00-\x1f{_UNSAFE}]", lambda found: ascii(found[0])[1:-1], text)


def one_entry(text: str) -> str:
    """For text that may have several lines. The later ones are indented, so that none can pass for a new message."""
    return "\n  ".join(map(one_line, text.split("\n")))


def printable_json(text: str) -> str:
    """The same JSON value. An encoder escapes only the controls below the space."""
    if text.isascii() and "\x7f" not in text:
        return text
    return re.sub(f"[{_UNSAFE}]", lambda found: f"\\u{ord(found[0]):04x}", text)
