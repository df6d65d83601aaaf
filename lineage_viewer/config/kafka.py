"""Reads and checks the LINEAGE_KAFKA_* variables. docs/kafka.md describes each."""

import os

from django.core.exceptions import ImproperlyConfigured

from graphapp.util.kafka_settings import KafkaSettings
from lineage_viewer.config import environment

OPTION_PREFIX = "LINEAGE_KAFKA_OPTION_"
_OURS_TO_SET = {
    "bootstrap.servers": "set LINEAGE_KAFKA_SERVERS",
    "metadata.broker.list": "set LINEAGE_KAFKA_SERVERS",
    "group.id": "set LINEAGE_KAFKA_GROUP",
    "enable.auto.commit": "an offset is committed only after its event",
    "enable.partition.eof": "the consumer does not stop at a partition's end",
}


def read() -> KafkaSettings:
    options = {
        _option_name(name): value for name, value in os.environ.items() if name.startswith(OPTION_PREFIX) and value
    }
    for name in options.keys() & _OURS_TO_SET.keys():
        raise ImproperlyConfigured(f"Kafka's {name} cannot be passed as an option: {_OURS_TO_SET[name]}.")
    return KafkaSettings(
        servers=environment.comma_list("LINEAGE_KAFKA_SERVERS"),
        topics=environment.comma_list("LINEAGE_KAFKA_TOPICS"),
        group=environment.text("LINEAGE_KAFKA_GROUP"),
        token=environment.text("LINEAGE_KAFKA_TOKEN"),
        options=options,
    )


def _option_name(variable: str) -> str:
    """One underscore is a dot, and two are an underscore."""
    return "_".join(part.replace("_", ".") for part in variable.removeprefix(OPTION_PREFIX).lower().split("__"))
