import pytest

from tests.transport.kafka.target import Target


@pytest.fixture
def target(kafka):
    with Target(kafka) as target:
        yield target
