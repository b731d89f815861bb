"""The whole surface, and the text of its file."""

import yaml

from tests.compatibility.surface import commands, names, options, provider, routes


def describe(*, inherited=False):
    """With `inherited`, what classes get from other packages counts too, since an override may become needless."""
    return {
        **dict(names.describe(inherited)),
        **dict(options.describe()),
        **dict(provider.describe()),
        **dict(commands.describe()),
        **dict(routes.describe()),
    }


def to_text(surface):
    # Copied, or YAML would write a list that two keys share as an alias.
    plain = {key: list(value) if isinstance(value, list) else value for key, value in surface.items()}
    return yaml.safe_dump(plain, default_flow_style=None, width=10**6)


def from_text(text):
    return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
