"""The runs that a prune must spare, so that no unresolved incident is forgotten or becomes another."""

from graphapp.lineage.incidents.incidents import unresolved_incidents
from graphapp.lineage.incidents.sight import Sight
from graphapp.store.datasets.versions import newest_versions_before
from graphapp.store.health import series
from graphapp.store.history import History


def runs_in_trouble(history: History) -> set[str]:
    """Those that showed its signals, that an anomaly was judged against, and that spread or replaced its data."""
    sight = Sight(history, None)
    incidents = unresolved_incidents(sight)
    signals = [signal for incident in incidents for signal in incident.signals if signal.kind != "late"]
    spells = [spell for incident in incidents for spell in incident.spells]
    rows = {one.run_row for signal in signals for one in (signal.first, signal.occurrences[-1])}
    rows.update(spell.run_row for spell in spells)
    ends = [(spell.dataset, spell.end + 1) for spell in spells if spell.end <= sight.moment.until]
    rows.update(version.run_row for version in newest_versions_before(history, ends) if version)
    for signal in (signal for signal in signals if signal.first.expected):
        key, time = signal.subject, signal.first.time
        if signal.is_of_metrics:
            reports = series.reports_from(history, {key: time}, series.WITH_METRICS, series.MEASURES)[key]
            rows.update(report.run_row for report in reports if report.time <= time)
        else:
            rows.update(write.run_row for write in series.writes_from({key: time}, time)[key])
    return {run.run_id for run in history.visible_runs(rows).values()}
