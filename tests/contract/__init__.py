"""Each behaviour of DataHub that we rely on, through HTTP and Kafka alone. See tests/support/catalog.py."""
