"""The `datahub-kafka` sink."""

import atexit

from airflow_provider_metahub.delivery.context import PipelineContext, RecordEnvelope, WriteCallback
from airflow_provider_metahub.delivery.sink import Done, Sink, SinkConfig
from airflow_provider_metahub.model.proposal import Proposal
from airflow_provider_metahub.transport.kafka.config import KafkaEmitterConfig
from airflow_provider_metahub.transport.kafka.publisher import Publisher


class MetahubKafkaSinkConfig(KafkaEmitterConfig, SinkConfig):
    pass


class MetahubKafkaSink(Sink):
    """Delivers to the proposal topic, in order for each entity. Callbacks run within a later write or flush.

    Once an outage has outlasted `retry_deadline_sec`, or the login is refused, the sink sends nothing more and saves
    every further record as failed. A run so ends after one deadline, and the saved records stay in order.
    """

    config_class = MetahubKafkaSinkConfig

    def __init__(self, config: MetahubKafkaSinkConfig, ctx: PipelineContext) -> None:
        super().__init__(config, ctx)
        self.config = config
        self._publisher = Publisher(config, self._warn)
        self.report.queued = True
        atexit.register(self.close)

    def write(self, proposal: Proposal) -> None:
        super().write(proposal)
        self._publisher.serve()

    def write_record_async(self, record_envelope: RecordEnvelope, write_callback: WriteCallback) -> None:
        super().write_record_async(record_envelope, write_callback)
        self._publisher.serve()

    def flush(self) -> None:
        self._publisher.flush(self._lifetime)

    def _submit(self, proposal: Proposal, done: Done) -> None:
        self._publisher.submit(proposal, done, self._lifetime)

    def _warn(self, warning: str) -> None:
        with self._lock:
            self.report.add_warning("queue", warning)

    def _close(self) -> None:
        atexit.unregister(self.close)
        self._publisher.close()
