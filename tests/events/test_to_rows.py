import json
import subprocess
import sys

import pytest

from lineage_viewer.rows import COLUMNS, InvalidEvent, to_rows
from tests.support.events import dataset
from tests.support.flat import commit


def test_a_commit_is_one_row_of_thirteen_columns():
    reads, writes = dataset("sales.raw", "shop-7", label="18"), dataset("sales.daily", "lake", label=19)
    sent = commit("c1", "orders/load", [reads], [writes], verb="overwrite", number=310)
    sent["eventTime"] = "2026-05-04T08:00:00.000250Z"
    [row] = to_rows(sent)
    assert tuple(row) == COLUMNS
    assert list(row.values()) == [
        *("c1", "orders/load", "overwrite", "sales.raw", 18, "sales.daily", 19),
        *("external", "shop-7", None, None, 1777881600000250, 310),
    ]
    assert to_rows(json.dumps(sent)) == to_rows(json.dumps([sent]).encode()) == [row]


def test_an_array_gives_a_row_for_each_pair_or_lone_output():
    lone = commit("c2", "j", [], ["z"], verb="compact")
    del lone["inputs"]
    rows = to_rows([commit("c1", "j", ["a", "b"], ["x", "y"]), lone])
    pairs = [(row["input_table"], row["output_table"]) for row in rows]
    assert pairs == [("a", "x"), ("a", "y"), ("b", "x"), ("b", "y"), (None, "z")]
    assert {row["operation"] for row in rows} == {"append"}


@pytest.mark.parametrize(
    ("label", "snapshot"),
    [(2**63 - 1, 2**63 - 1), (str(-(2**63)), -(2**63)), (2**63, None), ("v7", None), ("007", None), (0, 0)],
)
def test_a_label_is_a_snapshot_only_if_it_is_a_64_bit_integer(label, snapshot):
    assert to_rows({"outputs": [dataset("t", label=label)]})[0]["output_snapshot"] == snapshot


@pytest.mark.parametrize(
    ("given", "field", "reason"),
    [
        (7, "", "must be an object"),
        ("nonsense", "", "broken JSON"),
        ([{"outputs": [{"name": "t"}]}, None], "[1]", "must be an object"),
        ({"inputs": [{"name": "t"}]}, "outputs", "no output"),
        ({"outputs": "t"}, "outputs", "must be a list"),
        ([{"outputs": [{"name": "t"}, {"namespace": "n"}]}], "[0].outputs[1].name", "no name"),
    ],
)
def test_errors_say_where_and_why(given, field, reason):
    with pytest.raises(InvalidEvent, match=reason) as raised:
        to_rows(given)
    assert raised.value.field == field


def test_it_needs_only_a_named_output_and_no_django():
    script = (
        "import sys; from lineage_viewer.rows import to_rows; [row] = to_rows({'outputs': [{'name': 't'}]});"
        "print(row['actor'], row['output_table'], row['ts_micros'], row['target_system'], 'django' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout == "unknown t 0 None False\n"
