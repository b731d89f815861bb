"""One attempt of a task, reported from its own process within one budget of time."""

import logging
import time
from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from datetime import timedelta
from functools import cache, partial
from typing import Any

from airflow.providers.common.compat.sdk import Stats, conf

from airflow_provider_metahub._compat.task_runs import IS_AIRFLOW_2, is_resumed
from airflow_provider_metahub.lineage.budget import Budget
from airflow_provider_metahub.lineage.guards import begin, within
from airflow_provider_metahub.lineage.sending.sender import TaskSender
from airflow_provider_metahub.lineage.settings import Settings
from airflow_provider_metahub.lineage.summary import summary_of
from airflow_provider_metahub.plugin.extraction.collect import Collector
from airflow_provider_metahub.plugin.recording.build_reports import ReportBuilder
from airflow_provider_metahub.plugin.runtime import AirflowRuntime, begin_drain, open_outbox, outbox_folder

log = logging.getLogger(__name__)

# The rest of `timeout_seconds` is for giving up and writing to the outbox.
_WAITING_SHARE, _START_SHARE = 0.85, 0.3
_LOOKUP_SECONDS = 5
# A scheduler that can see an entry takes it within one round of the catalog's return.
_ROUNDS_UNTIL_STRANDED = 4


class TaskAttempt:
    def __init__(self, settings: Settings, reports: ReportBuilder, task_instance: Any) -> None:
        self.task_instance = task_instance
        self._settings = settings
        self._reports = reports
        self._sender = TaskSender(settings, AirflowRuntime(settings, in_task=True))
        self._collector = Collector(settings, task_instance)
        self._seconds_left = settings.timeout_seconds * _WAITING_SHARE

    def start(self) -> None:
        with _timed() as budget:
            self._collector.mark_start()
            if not self._settings.capture_executions:
                return
            ask = partial(is_resumed, self.task_instance)
            if not (within(_LOOKUP_SECONDS, "a lookup", ask) if IS_AIRFLOW_2 else ask()):
                report = self._reports.of_attempt(self.task_instance, "running")
                sent = self._sender.send(report, self._settings.timeout_seconds * _START_SHARE, budget)
                self._seconds_left -= sent.seconds

    def end(self, state: str, error: Any = None, context: Any = None, *, ran: bool = True) -> None:
        """`ran` is false where the task never began, or where a person and not the task decided its state."""
        with _timed() as budget:
            observed = None
            if ran:
                observed = self._collector.collect(budget.extracting, state, context)
            else:
                self._collector.abandon()
            report = self._reports.of_attempt(self.task_instance, state, error, observed)
            sent = self._sender.send(report, self._seconds_left, budget)
            if ran:
                if sent.is_delivered:
                    lineage = sent.plan().lineage
                else:
                    seconds = budget.keeping.remaining
                    lineage = within(seconds, "naming the task's datasets", lambda: sent.plan().lineage)
                # Given a lone argument, `logging` takes a millisecond to find that it is no mapping.
                log.info(summary_of(sent.plan().report, lineage, sent.fates))
            if sent.is_delivered and self._has_stranded_entries():
                seconds = min(self._seconds_left - sent.seconds, budget.keeping.remaining)
                # An entry that is cut off stays in the outbox.
                wait([begin(lambda: begin_drain(self._settings).run(seconds / 2))], seconds)

    def _has_stranded_entries(self) -> bool:
        """A worker's own disk is out of the scheduler's reach, so later tasks on that worker deliver from it."""
        folder = outbox_folder(self._settings)
        if not (folder and folder.exists() and (entries := open_outbox(self._settings).entries())):
            return False
        return time.time() - entries[0].time_ms / 1000 > _ROUNDS_UNTIL_STRANDED * self._settings.outbox_drain_seconds


@cache
def overtime_seconds() -> float:
    return float(conf.getfloat("core", "task_success_overtime", fallback=20))


@contextmanager
def _timed() -> Iterator[Budget]:
    began = time.monotonic()
    yield Budget(overtime_seconds())
    Stats.timing("metahub.duration", timedelta(seconds=time.monotonic() - began))
