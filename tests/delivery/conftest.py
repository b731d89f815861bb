from tests.transport.kafka.conftest import target  # noqa: F401
