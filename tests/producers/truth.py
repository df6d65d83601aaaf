"""What the rows of a pipeline's tables really hold, written down as questions with their answers.

Every row has a column `loads`, which names the loads that it was made from, separated by commas.
"""

from datetime import UTC, datetime

import networkx as nx


def now():
    return datetime.now(UTC).isoformat()


class Truth:
    def __init__(self, namespace, tables, reads, node_ids=None):
        """`tables` gives the kind of each: table, view or incremental. `reads` gives what each is made from."""
        self.namespace, self.tables = namespace, tables
        self.node_ids = node_ids or {}  # of the tables that lie outside the namespace
        self.loads, self.questions = {}, []
        self._flow = nx.DiGraph([(source, table) for table, sources in reads.items() for source in sources])

    def note_load(self, name, table):
        """Call it once the load has been reported, and before the table is written again."""
        self.loads[name] = {"table": table, "completed": now()}

    def note_rows(self, moment, rows_of, suspects=()):
        """`rows_of` gives the `loads` of a table, or None if it does not exist. Returns the loads that each holds."""
        found = {table: values for table in self.tables if (values := rows_of(table)) is not None}
        held = {table: {load for value in values for load in value.split(",")} for table, values in found.items()}
        asked = {"moment": moment, "at": now()}
        self.questions += [{**asked, "kind": "holds", "table": table, "answer": sorted(held[table])} for table in held]
        newest = {load["table"]: name for name, load in self.loads.items()}
        stale = [
            table
            for table, loads in held.items()
            if any(newest[self.loads[load]["table"]] not in loads for load in loads)
        ]
        self.questions.append({**asked, "kind": "stale", "answer": sorted(stale)})
        for load in suspects:
            reached = sorted(table for table, loads in held.items() if load in loads)
            stored = [table for table in reached if self.tables[table] != "view"]
            order = [[one, other] for one in stored for other in stored if other in nx.descendants(self._flow, one)]
            refresh = [table for table in stored if self.tables[table] == "incremental"]
            self.questions += [
                {**asked, "kind": "reached", "load": load, "answer": reached},
                {**asked, "kind": "rerun", "load": load, "answer": stored, "before": order, "fullRefresh": refresh},
            ]
        return held

    def note_cause(self, moment, table, load):
        """The table is wrong, and this load, which its rows name, is why."""
        self.questions.append({"moment": moment, "at": now(), "kind": "cause", "table": table, "answer": load})

    def as_json(self):
        names = {"namespace": self.namespace, "nodeIds": self.node_ids}
        return names | {"tables": self.tables, "loads": self.loads, "questions": self.questions}
