"""Which Kafka topics to read, and how."""

import re
from dataclasses import dataclass, field

_NAMES_A_SECRET = re.compile(r"password|passphrase|secret|\.pem$|\.config$|\.extensions$")


@dataclass(frozen=True)
class KafkaSettings:
    servers: list[str]
    topics: list[str]
    group: str = ""
    token: str = field(default="", repr=False)
    options: dict[str, str] = field(default_factory=dict, repr=False)  # librdkafka's

    def without_secrets(self, text: str) -> str:
        """For whatever the Kafka client says, since it may quote a setting."""
        secrets = [value for name, value in self.options.items() if _NAMES_A_SECRET.search(name)]
        for secret in sorted(secrets, key=len, reverse=True):
            text = text.replace(secret, "***")
        return text
