"""Events from DataHub's Kafka topics."""
