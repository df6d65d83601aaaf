"""Generate small, awkward histories: few names and few instants, so that everything collides."""

from hypothesis import strategies as st

from graphapp.events.flat.to_event import event_of
from tests.support.events import STREAMING, dataset, dataset_event, event, job_event
from tests.support.flat import micros, row

TABLES = ("a", "b", "c", "d")
NAMES = [*(("db", table) for table in TABLES), ("lake", "a"), ("lake", "b")]
JOBS = ("load", "build", "report", "flow")

_minutes = st.integers(0, 14)
_labels = st.sampled_from([None, None, None, "1", "2", "3"])
_SQL_WITH_COLUMNS = ("select * from a", "insert into b select x from a join c using (y)")
_ENDINGS = (
    *(["START", "COMPLETE"],) * 5,
    ["COMPLETE"],
    ["START"],
    ["START", "FAIL"],
    ["START", "RUNNING", "ABORT"],
    ["START", "FAIL", "START", "COMPLETE"],
    ["START", "COMPLETE", "START", "FAIL"],
    ["START", "COMPLETE"] * 3,
    ["START", "OTHER", "COMPLETE", "FAIL"],
    [None, None],
)


@st.composite
def _datasets(draw, names, *, output=False, links=True):
    described = []
    for namespace, name in names:
        extras = {"label": draw(_labels), "columns": draw(st.sampled_from([None, [], ["x"], ["x", "y"]]))}
        if links and draw(st.integers(0, 11)) == 0:
            target = draw(st.sampled_from([*NAMES, ("hive://h", "a")]))
            extras["link"] = (*target, draw(st.sampled_from(["TABLE", "LOCATION"])))
        if name == "b":
            extras["partitions"] = draw(st.sampled_from([None, "p", "q", "pq"]))
        if output:
            extras["lifecycle"] = draw(st.sampled_from([None, None, None, None, "CREATE", "DROP"]))
            extras["view"] = name == "c"
            extras["dbt_model"] = draw(st.sampled_from([None, {"materialized": "incremental"}]))
            source = dict(zip(("namespace", "name", "field"), (*draw(st.sampled_from(NAMES)), "x"), strict=True))
            extras["columnLineage"] = draw(st.sampled_from([None, {"fields": {"x": {"inputFields": [source]}}}]))
            extras["rows"] = draw(st.sampled_from([None, 1, 2]))
        elif draw(st.integers(0, 5)) == 0:
            extras["dataQualityAssertions"] = {"assertions": [{"assertion": "t", "success": draw(st.booleans())}]}
        described.append(dataset(name, namespace, **extras))
    return described


@st.composite
def _run(draw, run_id, *, undated):
    job = draw(st.sampled_from(JOBS))
    if job == "flow":
        types = ["START", *["RUNNING"] * draw(st.sampled_from([0, 2, 11])), *draw(st.sampled_from([[], ["FAIL"]]))]
    else:
        types = draw(st.sampled_from(_ENDINGS))
    minutes = sorted(draw(_minutes) for _ in types)
    inputs, outputs = (draw(st.lists(st.sampled_from(NAMES), max_size=2, unique=True)) for _ in range(2))
    parent = draw(st.sampled_from([None, None, ("r0", "load"), ("r1", "build"), ("absent", "dag")]))
    events = []
    for event_type, minute in zip(types, minutes, strict=True):
        names_datasets = draw(st.integers(0, 4)) > 0
        events.append(
            event(
                event_type,
                run_id,
                job,
                None if undated and draw(st.integers(0, 24)) == 0 else minute,
                draw(_datasets(inputs)) if names_datasets else (),
                draw(_datasets(outputs, output=True)) if names_datasets else (),
                parent=parent,
                sql=draw(st.sampled_from([None, "select 1", "select 2", *_SQL_WITH_COLUMNS])),
                job_facets=STREAMING if job == "flow" and draw(st.integers(0, 3)) else None,
                run_facets=draw(st.sampled_from([None, {"note": {"n": minute}}, {"note": {"_deleted": True}}])),
            )
        )
    return events


@st.composite
def _row_event(draw):
    """Of a run that real events may report too, under names that they may or may not use."""
    instances = st.sampled_from([None, "db", "lake", "hive://h", "elsewhere"])
    snapshots = st.sampled_from([None, 1, 2])
    flat = row(
        draw(st.sampled_from(["r0", "r1", "r2", "absent", "rows-only"])),
        draw(st.sampled_from(["load", "commit"])),
        draw(st.sampled_from([None, *TABLES])),
        draw(st.sampled_from([*TABLES, "e"])),
        operation=draw(st.sampled_from(["append", "overwrite"])),
        input_snapshot=draw(snapshots),
        output_snapshot=draw(snapshots),
        source_system=draw(st.sampled_from([None, "kafka"])),
        source_instance=draw(instances),
        target_instance=draw(instances),
        ts_micros=draw(st.sampled_from([0, *map(micros, (0, 3, 7, 15))])),
        commit_seq=draw(snapshots),
    )
    return event_of(flat, draw(st.sampled_from(["skade", "etl"])))


@st.composite
def histories(draw, *, shared_run_ids=True, undated=True, rows=False):
    events = []
    for number in range(draw(st.integers(3, 8))):
        reused = shared_run_ids and number and draw(st.integers(0, 7)) == 0
        events += draw(_run(f"r{number - 1 if reused else number}", undated=undated))
    for name in draw(st.lists(st.sampled_from(NAMES), max_size=3)):
        events.append(dataset_event(draw(_minutes), draw(_datasets([name], output=True))[0]))
    for job in draw(st.lists(st.sampled_from(JOBS), max_size=1)):
        events.append(job_event(job, draw(_minutes), [draw(st.sampled_from(TABLES))], [draw(st.sampled_from(TABLES))]))
    if rows:
        events += draw(st.lists(_row_event(), max_size=6))
    return events
