"""The one budget of time for a task's lineage, and the limits that bound its memory."""

from airflow_provider_metahub.transport import Deadline

# With URNs of ordinary length, a task's edges then fit into one message of DataHub's change log.
MAX_COLUMN_EDGES = 10_000
MAX_COLUMN_CHARACTERS = 2_000_000
MAX_PARSED_TABLES = 1_000
MAX_DBT_EDGES, MAX_DBT_PARSED_MODELS, MAX_DBT_CHARACTERS = 4_000, 500, 2_000_000

# The task's own callbacks and other listeners need some of Airflow's time too.
_SHARE_OF_OVERTIME = 0.75


class Budget:
    """Runs from its creation. Each step ends by its own deadline, and what it leaves over goes to the next.

    `overtime_seconds` is how long Airflow lets a task's process live after the task.
    """

    def __init__(self, overtime_seconds: float = 20) -> None:
        seconds = overtime_seconds * _SHARE_OF_OVERTIME
        self.extracting = Deadline(seconds * 0.4)
        self.parsing = Deadline(seconds * 0.6)
        self.sending = Deadline(seconds * 0.8)
        self.keeping = Deadline(seconds)
