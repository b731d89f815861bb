"""What Airflow loads in every process. It imports no more of the provider than the listener's shell."""

from airflow.providers.common.compat.sdk import AirflowPlugin, conf

from airflow_provider_metahub._compat.moved_names import hook_lineage_reader
from airflow_provider_metahub.plugin.link import CatalogLink
from airflow_provider_metahub.plugin.listener import Listener

_LISTENS = conf.getboolean("metahub", "enabled", fallback=False)
_IS_BACKEND = conf.get("lineage", "backend", fallback="").endswith(".MetahubLineageBackend")


class MetahubPlugin(AirflowPlugin):
    """Automatic lineage. It registers nothing unless it is switched on."""

    name = "metahub"
    listeners = [Listener()] if _LISTENS else []
    global_operator_extra_links = [CatalogLink()] if _LISTENS or _IS_BACKEND else []
    # Hooks report what they read and write only while some plugin has a reader.
    hook_lineage_readers = [hook_lineage_reader()] if _LISTENS or _IS_BACKEND else []

    @classmethod
    def on_load(cls, *args: object, **kwargs: object) -> None:
        # Users ask for this so that a worker loads its plugins once, before it forks its tasks.
        if _LISTENS and not conf.getboolean("core", "lazy_load_plugins", fallback=True):
            cls.listeners[0].preload()
