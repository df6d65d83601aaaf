"""Judge a job whose SQL is not at hand: by the column lineage and the tests that it reported, if any."""

from graphapp.events.sql.columns.messages import ANY
from graphapp.lineage.check.findings import Effect, Finding, Work, touches
from graphapp.lineage.columns.mappings import NO_MAPPING, tells_indirect_use
from graphapp.lineage.columns.reported import reported_mappings
from graphapp.store.facts import DatasetRef
from graphapp.store.history import History
from graphapp.util.column_names import listed

Changed = dict[DatasetRef, tuple[set[str], set[str]]]  # by output, the columns that surely change, and that may


def judge_without_sql(
    history: History, work: Work, altered: dict[DatasetRef, Effect], why: str
) -> tuple[Finding | None, Changed]:
    """`why` says what is wrong with its SQL, if it has any."""
    everything: Changed = {output: (set(), {ANY}) for output in work.outputs}
    if work.is_edited:
        return Finding("unknown", work, why), everything
    if not (altered := {dataset: effect for dataset, effect in altered.items() if effect.alters_data}):
        return None, {}
    accesses = history.accesses([work.run.row])[work.run.row] if work.run else []
    tested = [read for read in accesses if read.tests_key and not read.writes]
    if tested and not work.outputs:
        for read in (read for read in tested if read.dataset in altered):
            columns = {test["column"] or "" for test in history.contents([read.tests_key])[read.tests_key]}
            if gone := sorted(name for name in columns if name.lower() in altered[read.dataset].gone):
                return Finding(
                    "breaks", work, f"it tests {listed(gone)} of {read.dataset.name}, which would be gone"
                ), {}
        return None, {}
    mappings = {write.dataset: mapping for write, mapping in reported_mappings(history, accesses).items()}
    changed: Changed = {}
    broken = doubt = ""
    outputs: list[DatasetRef | None] = [*work.outputs] or [None]
    for output in outputs:
        surely, possibly = set[str](), set[str]()
        for dataset, effect in altered.items():
            mapping = mappings.get(output) if output else None
            if mapping is None or dataset.key not in mapping.datasets:
                doubt = doubt or f"it reads {dataset.name}{_losing(effect)}, and {why or NO_MAPPING}"
                possibly.add(ANY)
                continue
            if gone := sorted(name for name in mapping.inputs[dataset.key].all if name.lower() in effect.gone):
                broken = broken or f"it uses {listed(gone)} of {dataset.name}, which would be gone"
            elif effect.gone and not tells_indirect_use(mapping):
                doubt = (
                    doubt
                    or f"it reads {dataset.name}{_losing(effect)}, and its column lineage shows no joins or filters"
                )
            for columns, fed in ((effect.changed, surely), (effect.may_change, possibly)):
                paths = mapping.out_of(dataset.key, ANY, lambda _: False)
                fed.update(
                    [ANY]
                    if ANY in columns
                    else (one.output.lower() for one in paths if touches(columns, one.source[1]))
                )
        if output and (surely or possibly):
            changed[output] = surely, possibly
    if broken:
        return Finding("breaks", work, broken), changed
    sources = listed([dataset.name for dataset in altered])
    surely, possibly = (set[str]().union(*(both[side] for both in changed.values())) for side in (0, 1))
    if doubt or (possibly and not surely):
        return Finding(
            "unknown", work, doubt or f"it reads {sources}, and it is not known whether what it uses changes"
        ), changed
    columns_changed = None if ANY in surely else sorted(surely)
    return (
        Finding("changes", work, f"it takes what changes in {sources}", columns_changed) if surely else None
    ), changed


def _losing(effect: Effect) -> str:
    return f", which loses {listed(sorted(effect.gone))}" if effect.gone else ""
