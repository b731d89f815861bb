"""Keeps configured secrets out of text that servers and libraries hand back to us, and the rest of it readable."""

import json
import re
from collections import OrderedDict
from urllib.parse import quote, quote_plus

MASK = "***"
# Masking shorter values would shred ordinary words.
MIN_SECRET_LENGTH = 4
# Of each kind, the most recent are kept. Tokens count apart, so that their renewals never push out a password.
MAX_SECRETS, MAX_EXPIRING = 2000, 200

# A short secret, such as the password `datahub`, may also be the name of a platform, a host or a database.
PLAIN_WORD = re.compile(r"(?!.{16})(?:[A-Z]?[a-z_-]+|[A-Z_-]+)")
_SHORT_NAME = re.compile(r"[\w.-]{,15}", re.ASCII)
_URN = r"urn:li:\w+:(?:\((?:[^()\n]|\((?:[^()\n]|\([^()\n]*+\))*+\))*+\)|[\w.@:%-]*)"
_WORD_START, _WORD_END = r"(?:(?<![\w./@-])|(?<=%[\dA-F]{2})|(?<=\\[nrt]))", r"(?![\w/-]|\.\w)"

_secrets: OrderedDict[str, set[str]] = OrderedDict()
_expiring: OrderedDict[str, set[str]] = OrderedDict()


def register_secret(*secrets: str, expires: bool = False) -> None:
    """Have `redact` hide these values, also as they appear inside JSON and URLs."""
    known, limit = (_expiring, MAX_EXPIRING) if expires else (_secrets, MAX_SECRETS)
    for secret in (each for each in secrets if len(each) >= MIN_SECRET_LENGTH):
        known[secret] = known.get(secret) or {secret, json.dumps(secret)[1:-1], quote(secret, ""), quote_plus(secret)}
        known.move_to_end(secret)
        if len(known) > limit:
            known.popitem(last=False)


def redact(text: str) -> str:
    """A short secret stays where it is part of a URN and, if it is a plain word, of any longer name."""
    found = [
        form for known in (_secrets, _expiring) for forms in list(known.values()) for form in forms if form in text
    ]
    # The longest goes first, so that a secret which contains another is hidden whole.
    for secret in sorted(found, key=len, reverse=True):
        if _SHORT_NAME.fullmatch(secret):
            start, end = (_WORD_START, _WORD_END) if PLAIN_WORD.fullmatch(secret) else ("", "")
            text = re.sub(f"({_URN})|{start}{re.escape(secret)}{end}", lambda match: match[1] or MASK, text)
        else:
            text = text.replace(secret, MASK)
    return text
