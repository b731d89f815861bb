"""Names that Airflow has moved, and that the oldest common-compat provider that we support does not have."""

import sys
from importlib import metadata
from typing import Any


def hook_lineage_reader() -> Any:
    try:
        from airflow.sdk.lineage import HookLineageReader
    except ImportError:
        from airflow.lineage.hook import HookLineageReader

    return HookLineageReader


def entry_points(group: str) -> list[Any]:
    """From the list that Airflow has made for its plugins, since making one reads the metadata of every package."""
    for home in ("airflow._shared.module_loading", "airflow.utils.entry_points"):
        if find := getattr(sys.modules.get(home), "__dict__", {}).get("entry_points_with_dist"):
            return [point for point, _ in find(group)]
    return list(metadata.entry_points(group=group))


def mask_secret(secret: str) -> None:
    try:
        from airflow.sdk.log import mask_secret as mask
    except ImportError:
        from airflow.utils.log.secrets_masker import mask_secret as mask

    mask(secret)


def new_filesystem(scheme: str, conn_id: str | None) -> Any:
    """`ObjectStoragePath` would put it into a cache that forked tasks inherit, and there it no longer works."""
    try:
        from airflow.sdk.io import get_fs
    except ImportError:
        from airflow.io import get_fs

    return get_fs(scheme, conn_id)
