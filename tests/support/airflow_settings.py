"""Settings for a small, quick Airflow on SQLite and loopback, as `{"section.option": value}`."""

import base64
import secrets

RARELY = 86400


def default_settings(home, port, is_2):
    common = {
        "core.executor": "LocalExecutor",
        "core.parallelism": 3,
        "core.load_examples": False,
        "core.dags_are_paused_at_creation": False,
        "core.dagbag_import_timeout": 200,
        # Lineage's budget is a share of this, and a busy machine must not cut it short.
        "core.task_success_overtime": 200,
        "core.fernet_key": base64.urlsafe_b64encode(secrets.token_bytes(32)).decode(),
        "core.hostname_callable": "socket.gethostname",
        "core.min_serialized_dag_update_interval": 0,
        "core.min_serialized_dag_fetch_interval": 0,
        "database.sql_alchemy_conn": f"sqlite:///{home}/airflow.db?timeout=120",
        "database.check_migrations": False,
        "scheduler.scheduler_idle_sleep_time": 0.5,
        "scheduler.trigger_timeout_check_interval": 3,
        "scheduler.scheduler_health_check_threshold": 300,
        "triggerer.job_heartbeat_sec": 2,
        # How long the triggers of a killed triggerer wait for the next one.
        "triggerer.triggerer_health_check_threshold": 6,
    }
    return common | (_for_2(port) if is_2 else _for_3(port))


def _for_2(port):
    return {
        "api.auth_backends": "airflow.api.auth.backend.basic_auth,airflow.api.auth.backend.session",
        # Counted from 1970, so the scheduler never lists the folder and never races with `add_dags`.
        "scheduler.dag_dir_list_interval": 10**10,
        "scheduler.min_file_process_interval": RARELY,
        "scheduler.parsing_processes": 1,
        "scheduler.schedule_after_task_execution": False,
        "usage_data_collection.enabled": False,
        "webserver.base_url": f"http://127.0.0.1:{port}",
        "webserver.secret_key": secrets.token_hex(32),
        "webserver.web_server_host": "127.0.0.1",
        "webserver.web_server_port": port,
        "webserver.web_server_master_timeout": 300,
        "webserver.web_server_worker_timeout": 300,
        "webserver.worker_refresh_batch_size": 0,
        "webserver.workers": 1,
    }


def _for_3(port):
    return {
        "api.base_url": f"http://127.0.0.1:{port}",
        "api.host": "127.0.0.1",
        "api.port": port,
        "api.secret_key": secrets.token_hex(32),
        "api.workers": 1,
        # Older releases pass an unset issuer on as None, which PyJWT refuses.
        "api_auth.jwt_issuer": "airflow",
        "api_auth.jwt_secret": secrets.token_hex(64),
        "core.execution_api_server_url": f"http://127.0.0.1:{port}/execution/",
        "core.simple_auth_manager_all_admins": True,
        "dag_processor.min_file_process_interval": RARELY,
        "dag_processor.parsing_processes": 1,
        "triggerer.runner_health_check_threshold": 300,
        "workers.execution_api_timeout": 120,
        # A worker may take this long to notice that its task has ended. If the task has resumed by then, it is failed.
        "workers.min_heartbeat_interval": 1,
    }
