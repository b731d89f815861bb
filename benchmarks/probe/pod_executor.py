"""Starts each task with the command that the Kubernetes executor gives a pod, so that it inherits no imports."""

import subprocess
import sys

from airflow.executors.base_executor import BaseExecutor


class PodExecutor(BaseExecutor):
    def start(self):
        self._pods = {}

    def _process_workloads(self, workloads):
        for workload in workloads:
            command = ["-m", "airflow.sdk.execution_time.execute_workload", "--json-string", workload.model_dump_json()]
            self._pods[workload.key] = subprocess.Popen([sys.executable, *command], stdout=subprocess.DEVNULL)
            del self.queued_tasks[workload.key]

    def sync(self):
        for key, pod in list(self._pods.items()):
            if pod.poll() is not None:
                del self._pods[key]
                (self.fail if pod.returncode else self.success)(key)

    def end(self):
        for pod in self._pods.values():
            pod.wait()

    terminate = end
