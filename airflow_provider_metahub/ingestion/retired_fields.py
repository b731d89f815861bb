"""Fields that older metadata files hold, and for which a current server refuses the whole aspect.

Any other field that we do not know may be newer than we are, and so is sent.
"""

from typing import Any

from airflow_provider_metahub.model import Proposal

_ASPECTS = ("formInfo", "dynamicFormAssignment", "dataHubViewInfo")


def without_retired_fields(proposal: Proposal) -> tuple[Proposal, str | None]:
    """The proposal in today's form, and a warning if that loses something."""
    name = proposal.aspect_name
    if proposal.change_type in ("PATCH", "DELETE") or name not in _ASPECTS:
        return proposal, None
    value, warning = proposal.json(), None
    if name != "formInfo":
        _move_value_to_values(value.get("definition", value)["filter"])
    elif value.pop("verification", None):
        warning = f"formInfo of {proposal.urn}: left out 'verification', which DataHub does not store"
    current = Proposal.from_json(
        proposal.urn, name, value, proposal.change_type, proposal.system_metadata, proposal.headers
    )
    return current, warning


def _move_value_to_values(search_filter: dict[str, Any]) -> None:
    groups = [search_filter.get("criteria", ()), *(group["and"] for group in search_filter.get("or", ()))]
    for criterion in (each for group in groups for each in group):
        if (single := criterion.pop("value", None)) and not criterion.get("values"):
            criterion["values"] = [single]
