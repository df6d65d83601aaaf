"""An Apache Kafka broker of the tests' own, in KRaft mode."""

import socket
import subprocess
import uuid

import confluent_kafka
from confluent_kafka.admin import AdminClient, NewTopic

from tests.support.java import java
from tests.support.programs import PATIENCE_SECONDS, free_port, wait_until

USER, PASSWORD = "lineage", "kept-out-of-logs"


class Kafka:
    """`servers` takes anyone. With `pem`, a file of a key and its certificate, `secured` takes TLS and SASL."""

    def __init__(self, folder, pem=None):
        self.port, secured, controller = free_port(), free_port(), free_port()
        self.servers, self.secured = f"127.0.0.1:{self.port}", f"localhost:{secured}"
        listeners = f"PLAINTEXT://{self.servers}" + (f",SASL_SSL://{self.secured}" if pem else "")
        login = f'org.apache.kafka.common.security.plain.PlainLoginModule required user_{USER}="{PASSWORD}";'
        settings = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@127.0.0.1:{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"{listeners},CONTROLLER://127.0.0.1:{controller}",
            "advertised.listeners": listeners,
            "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT",
            "log.dirs": folder / "data",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "log.cleaner.enable": "false",
            "sasl.enabled.mechanisms": "PLAIN",
            "listener.name.sasl_ssl.plain.sasl.jaas.config": login,
            **({"ssl.keystore.type": "PEM", "ssl.keystore.location": pem} if pem else {}),
        }
        self._settings = folder / "server.properties"
        self._settings.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        formatting = java("kafka.tools.StorageTool", "format", "-t", "A" * 21 + "Q", "-c", self._settings)
        subprocess.run(formatting, check=True, stdout=subprocess.DEVNULL)
        self.start()

    def start(self):
        self._process = subprocess.Popen(java("-Xmx512m", "kafka.Kafka", self._settings))
        wait_until(self._answers, "Kafka answers")

    def stop(self):
        self._process.terminate()
        self._process.wait(PATIENCE_SECONDS)

    def new_topic(self, partitions=3):
        name, admin = f"events-{uuid.uuid4().hex[:8]}", AdminClient(self._client_settings())
        admin.create_topics([NewTopic(name, partitions)])[name].result(PATIENCE_SECONDS)
        return name

    def produce(self, topic, values, partition=-1):
        producer, errors = confluent_kafka.Producer(self._client_settings()), []
        for number, value in enumerate(values):
            producer.produce(topic, value, str(number), partition, lambda error, _: error and errors.append(error))
            producer.poll(0)
        assert (producer.flush(PATIENCE_SECONDS), errors) == (0, [])

    def committed(self, group, topic, partitions=3):
        """How many messages the group has committed."""
        client = confluent_kafka.Consumer(self._client_settings() | {"group.id": group})
        asked = [confluent_kafka.TopicPartition(topic, number) for number in range(partitions)]
        try:
            return sum(max(one.offset, 0) for one in client.committed(asked, PATIENCE_SECONDS))
        finally:
            client.close()

    def _client_settings(self):
        return {"bootstrap.servers": self.servers, "log_level": 0}

    def _answers(self):
        assert self._process.poll() is None, "Kafka ended as it started"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
