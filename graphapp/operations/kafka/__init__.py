"""Take events from Kafka topics. Only `consumer.py` needs the `kafka` extra."""
