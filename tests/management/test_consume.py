"""What `consume` says of wrong settings. tests/clients/test_kafka.py reads a broker."""

import pytest

from tests.support.programs import free_port
from tests.support.server import run_cli

pytestmark = pytest.mark.processes


@pytest.mark.parametrize(
    ("env", "said"),
    [
        ({"LINEAGE_KAFKA_TOPICS": ""}, "set both LINEAGE_KAFKA_SERVERS and LINEAGE_KAFKA_TOPICS"),
        ({"LINEAGE_KAFKA_OPTION_ENABLE_AUTO_COMMIT": "true"}, "an offset is committed only after its event"),
        ({"LINEAGE_KAFKA_OPTION_SASL_PASWORD": "s3cret"}, 'No such configuration property: "sasl.pasword"'),
        ({"LINEAGE_KAFKA_OPTION_LOG__LEVEL": "s3cret", "LINEAGE_KAFKA_OPTION_SASL_PASSWORD": "s3cret"}, "log_level"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, env, said):
    given = {"LINEAGE_KAFKA_SERVERS": f"127.0.0.1:{free_port()}", "LINEAGE_KAFKA_TOPICS": "events", **env}
    result = run_cli("consume", data_dir=tmp_path, env=given)
    assert (result.returncode, said in result.stderr, "s3cret" in result.stderr) == (1, True, False), result.stderr
