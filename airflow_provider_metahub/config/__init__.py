"""What all configuration shares. Internal to the provider."""

from typing import TYPE_CHECKING

from airflow_provider_metahub._lazy import lazy_exports

if TYPE_CHECKING:
    from airflow_provider_metahub.config.base import Choice as Choice
    from airflow_provider_metahub.config.base import Config as Config
    from airflow_provider_metahub.config.files import load_config as load_config
    from airflow_provider_metahub.config.files import parse_config as parse_config
    from airflow_provider_metahub.config.patterns import AllowDenyPattern as AllowDenyPattern
    from airflow_provider_metahub.config.plugins import Registry as Registry
    from airflow_provider_metahub.config.plugins import import_object as import_object
    from airflow_provider_metahub.config.secrets import redact as redact
    from airflow_provider_metahub.config.secrets import register_secret as register_secret
    from airflow_provider_metahub.config.variables import expand_variables as expand_variables
else:
    __getattr__ = lazy_exports(
        __name__,
        {
            "base": "Choice Config",
            "files": "load_config parse_config",
            "patterns": "AllowDenyPattern",
            "plugins": "Registry import_object",
            "secrets": "redact register_secret",
            "variables": "expand_variables",
        },
    )
