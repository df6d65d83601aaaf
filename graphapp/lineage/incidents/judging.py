"""Bring the findings up to date, for what has been touched since and for nothing else.

Signals are judged again, then followed, then linked, then grouped. Each step leaves the next a list of what to do.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, zip_longest

from graphapp.lineage.incidents import spread
from graphapp.lineage.incidents.causes import find_links
from graphapp.lineage.incidents.findings import Family, Findings, Link, Ruling, reindex
from graphapp.lineage.incidents.grouping import regroup
from graphapp.lineage.quality import report_signals
from graphapp.lineage.quality.run_signals import signals_of_runs
from graphapp.lineage.quality.signals import (
    BY_THE_CLOCK,
    OF_BAD_DATA,
    OF_RUNS,
    Occurrence,
    Signal,
    resume_time,
    signal_id,
)
from graphapp.lineage.quality.write_signals import SETTLING, signals_of_writes, unaffected_from
from graphapp.models import Verdict
from graphapp.models.db.sql import AFTER_ALL, BEFORE_ALL
from graphapp.store.datasets.declared_modes import declared_modes
from graphapp.store.datasets.versions import next_versions
from graphapp.store.health import saved, series
from graphapp.store.health.touches import Touches, add_touches
from graphapp.store.history import History
from graphapp.store.log_mark import LogMark
from graphapp.util.deadline_check import check_deadline
from graphapp.util.ids import key_of

_JUDGED_AT_ONCE = 100
_LINKED_AT_ONCE = 500
_COMPARED_AT_ONCE = 50
_FOLLOWED_AT_ONCE = 20


def note_what_changed(history: History, findings: Findings, end: LogMark) -> None:
    """List the work that new events and new verdicts call for."""
    touches, cut = Touches(), BEFORE_ALL
    regrouped = saved.regrouped_after(findings.last_regrouping)
    if saved.PRUNED in regrouped.values():
        cut = saved.latest_cut()
        _note_prune(findings, cut)  # which covers the stubs that it has added
    if end != findings.mark:
        add_touches(touches, findings.mark.row, cut)
    for key in set(regrouped.values()) - {saved.PRUNED}:
        touches.add_dataset(key, BEFORE_ALL, written=True)
        touches.add_job(key, BEFORE_ALL)
    rulings = _rulings(history)
    ruled = {ruling.dataset for ruling in rulings ^ findings.rulings}
    ruled |= {ruling.dataset for ruling in rulings if ruling.is_bad} & touches.written.keys()
    for ruling in rulings ^ findings.rulings:
        if not ruling.is_bad:
            touches.add_dataset(ruling.dataset, BEFORE_ALL, written=True)
    modes = key_of([sorted(table.items()) for table in declared_modes(history)])
    if modes != findings.declared_modes:
        for dataset in findings.reaching:
            touches.add_dataset(dataset, BEFORE_ALL, written=False)
    (newest,) = series.last_event_times([AFTER_ALL]) if findings.in_stillness else (0,)
    # Nothing from here on asks the database, and so nothing can be interrupted.
    for family, times in _to_judge(touches, ruled):
        for key, since in times.items():
            findings.to_judge[family, key] = min(since, findings.to_judge.get((family, key), since))
    for dataset, since in touches.datasets.items():
        for signal in findings.reaching.get(dataset, ()):
            if any(spell.dataset == dataset and spell.end >= since for spell in findings.spreads[signal]):
                _ask_to_follow(findings, signal, since)
    for key, since in (*touches.written.items(), *touches.jobs.items()):
        _ask_to_link_around(findings, key, since)
    earliest = min((*touches.datasets.values(), *touches.jobs.values()), default=AFTER_ALL)
    for signal, still in findings.in_stillness.items() if end != findings.mark else ():
        if newest >= still.awaited_from if still.goes_on else earliest <= findings.signals[signal].first.time:
            findings.to_link[signal] = None
    findings.mark, findings.rulings, findings.declared_modes = end, rulings, modes
    findings.last_regrouping = max(regrouped, default=findings.last_regrouping)


def _note_prune(findings: Findings, cut: int) -> None:
    """All is done again, but for the dearest parts: a long history of writes, and searches that found no cause."""
    touches = Touches()
    add_touches(touches, 0)
    is_long = series.last_event_times([AFTER_ALL])[0] > cut + 2 * SETTLING
    again = {(family, key) for family, times in _to_judge(touches, set()) for key in times}
    again |= {(family, key) for key, signals in findings.of_subject.items() for family, _ in signals if family}
    for family, key in sorted(again):
        if family == "writes" and is_long and key in touches.written:
            findings.to_check[key] = cut
        else:
            findings.to_judge[family, key] = BEFORE_ALL
    findings.to_follow |= dict.fromkeys(findings.spreads, BEFORE_ALL)
    for signal, link in findings.links.items():
        if link.cause or link.stillness or findings.signals[signal].good_at < cut:
            findings.to_link[signal] = None


def _rulings(history: History) -> frozenset[Ruling]:
    rows = list(Verdict.objects.values_list("name_key", "version", "is_bad", "given_at"))
    datasets = history.datasets(name for name, *_ in rows)
    return frozenset(Ruling(datasets[row[0]].key, *row[1:]) for row in rows if row[0] in datasets)


def _to_judge(touches: Touches, ruled: set[int]) -> list[tuple[Family, Mapping[int, int]]]:
    return [
        ("writes", touches.written),
        ("tests", touches.datasets),
        ("metrics", touches.datasets),
        ("read schemas", touches.datasets),
        ("runs", touches.jobs),
        ("verdicts", dict.fromkeys(ruled, BEFORE_ALL)),
    ]


def note_the_time(findings: Findings, now: int) -> None:
    """Take in the signals that have fallen due with no event to prompt them."""
    findings.clock = max(findings.clock, now)
    if findings.next_due < findings.clock:
        for signal in [signal for signal, due in findings.upcoming.items() if due < findings.clock]:
            del findings.upcoming[signal]
            _note_signal(findings, None, findings.signals[signal])
        findings.next_due = min(findings.upcoming.values(), default=AFTER_ALL)


def do_what_is_listed(findings: Findings) -> None:
    """A piece at a time, each with a History of its own, so that memory stays bounded. It may be interrupted."""
    is_in_order = False
    while not findings.is_complete:
        check_deadline()
        if findings.to_check:
            _check_some(History(), findings)
        elif findings.to_judge:
            _judge_some(History(), findings)
        elif findings.to_follow:
            _follow_some(History(), findings)
        elif findings.to_link and not is_in_order:
            # Signals of one time are compared over many of the same runs.
            in_order = sorted(findings.to_link, key=lambda signal: findings.signals[signal].first.start)
            findings.to_link, is_in_order = dict.fromkeys(in_order), True
        elif findings.to_link:
            _link_some(History(), findings)
        else:
            for unneeded in regroup(findings):
                _put(findings, None, findings.signals[unneeded].subject, [findings.signals[unneeded]], [])


def _check_some(history: History, findings: Findings) -> None:
    """Judge the first weeks that a prune has left. Mostly they end as they did, and then the later signals stay."""
    some = list(islice(reversed(findings.to_check), _JUDGED_AT_ONCE))
    cut = max(map(findings.to_check.__getitem__, some))
    for key, writes in series.writes_from(dict.fromkeys(some, BEFORE_ALL), cut + SETTLING).items():
        old = list(findings.signals_of(key, "writes"))
        new = list(signals_of_writes(history, key, writes, BEFORE_ALL, [], _declared_normal(findings)))
        if (end := unaffected_from(writes, cut, old, new)) is None:
            findings.to_judge["writes", key] = BEFORE_ALL
        else:
            _put(findings, "writes", key, *([one for one in found if one.settled_at < end] for found in (old, new)))
        del findings.to_check[key]


def _declared_normal(findings: Findings) -> dict[str, int]:
    return {ruling.version: ruling.time for ruling in findings.rulings if not ruling.is_bad}


def _judge_some(history: History, findings: Findings) -> None:
    # From the end, since a dict is slow to find its first key once many have been taken from the front.
    some = list(islice(reversed(findings.to_judge), _JUDGED_AT_ONCE))
    family = some[0][0]
    earlier = {key: list(findings.signals_of(key, family)) for own, key in some if own == family}
    since = {key: resume_time(signals, findings.to_judge[family, key]) for key, signals in earlier.items()}
    if family == "read schemas":  # they count only while no run has written it, which can change at any time
        since |= {
            key: BEFORE_ALL for key, signals in earlier.items() if signals and key not in series.without_writers({key})
        }
    settled = {key: [one for one in signals if one.settled_at < since[key]] for key, signals in earlier.items()}
    found: dict[int, list[Signal]] = {key: [] for key in earlier}
    for signal in _judge(history, findings, family, since, settled):
        found[signal.subject].append(signal)
    for key, signals in earlier.items():
        _put(findings, family, key, [one for one in signals if one.settled_at >= since[key]], found[key])
    for key in earlier:
        del findings.to_judge[family, key]
    if not findings.to_judge:
        findings.to_judge = {}


def _judge(
    history: History, findings: Findings, family: Family, since: dict[int, int], settled: dict[int, list[Signal]]
) -> Iterator[Signal]:
    if family == "runs":
        yield from signals_of_runs(history, since)
        return
    if family == "verdicts":
        yield from _marked_bad(history, (one for one in findings.rulings if one.is_bad and one.dataset in since))
        return
    normal = _declared_normal(findings)
    if family == "writes":
        for key, writes in series.writes_from(since).items():
            yield from signals_of_writes(history, key, writes, since[key], settled[key], normal)
        return
    which, window = {
        "tests": (series.WITH_TESTS, report_signals.TEST_REPORTS),
        "metrics": (series.WITH_METRICS, series.MEASURES),
        "read schemas": (series.READS_WITH_SCHEMA, report_signals.SCHEMA_READS),
    }[family]
    # A writer's report is dated by its run's start, and so can lie before the signal that it gave.
    worth = series.with_reports(history, since, series.WITH_FAILED_TESTS if family == "tests" else which)
    worth |= {key for key in since if any(one.settled_at >= since[key] for one in findings.signals_of(key, family))}
    worth = series.without_writers(worth) if family == "read schemas" else worth
    datasets = history.datasets(worth)
    asked = {key: since[key] for key in worth if key in datasets}
    for key, reports in series.reports_from(history, asked, which, window).items():
        if family == "tests":
            yield from report_signals.signals_of_tests(history, datasets[key], reports, since[key])
        elif family == "metrics":
            yield from report_signals.signals_of_metrics(
                history, datasets[key], reports, since[key], settled[key], normal
            )
        else:
            yield from report_signals.signals_of_read_schemas(history, datasets[key], reports, since[key], normal)


def _marked_bad(history: History, rulings: Iterable[Ruling]) -> Iterator[Signal]:
    for ruling in rulings:
        if version := series.version_by_id(history, ruling.dataset, ruling.version):
            (following,) = next_versions(history, [version])
            start = ruling.time if version.time is None and not following else version.time or 0
            found = Occurrence(ruling.time, start, version.uuid, version.run_row, name_key=version.name_key)
            # No write made a source's version, and a view's holds no rows. So each is bad until the next.
            of_whole = version.time is None or version.passes_data_on
            until = (following.time or 0 if following else AFTER_ALL) if of_whole else ruling.time
            identity = signal_id("marked_bad", ruling.dataset, ruling.version)
            yield Signal(identity, "marked_bad", ruling.dataset, (), (found,), start - 1, until, of_whole)


def _put(findings: Findings, family: Family | None, subject: int, old: list[Signal], new: list[Signal]) -> None:
    """Put some of a subject's signals in the place of others."""
    if old == new:
        return
    before, after = ({signal.id: signal for signal in some} for some in (old, new))
    kept = (entry for entry in findings.of_subject.get(subject, ()) if entry[1] not in before and entry[1] not in after)
    findings.of_subject[subject] = (*kept, *((family, signal) for signal in after))
    for identity in before.keys() | after.keys():
        was, signal = findings.signals.get(identity), after.get(identity)
        if was == signal:
            continue
        was = None if findings.upcoming.pop(identity, None) else was
        findings.signals.pop(identity, None)
        if signal:
            findings.signals[identity] = signal
            if signal.kind in BY_THE_CLOCK and signal.until == AFTER_ALL and signal.first.time >= findings.clock:
                findings.upcoming[identity] = signal.first.time
                findings.next_due, signal = min(findings.next_due, signal.first.time), None
        _note_signal(findings, was, signal)


def _note_signal(findings: Findings, was: Signal | None, signal: Signal | None) -> None:
    """List the work that follows from a signal's coming, change or going."""
    if not (either := signal or was):
        return
    since = _first_difference(was, signal) if was and signal else min(either.first.start, either.first.time)
    findings.to_group[either.id] = None
    if signal is None:
        findings.to_follow.pop(either.id, None)
        findings.to_link.pop(either.id, None)
        _put_link(findings, either.id, None)
        _put_spread(findings, either, (), since)
    if not either.inferred:
        leaves_nothing = either.kind in ("late", *OF_RUNS)
        until = max(one.until for one in (was, signal) if one) if leaves_nothing else AFTER_ALL
        _ask_to_link_around(findings, either.subject, since, until)
    if signal is None:
        return
    if signal.kind in OF_BAD_DATA:
        _ask_to_follow(findings, signal.id, since)
    if not signal.inferred and (
        not was or (was.first, was.until, was.harmless) != (signal.first, signal.until, signal.harmless)
    ):
        findings.to_link[signal.id] = None


def _first_difference(was: Signal, signal: Signal) -> int:
    pairs = zip_longest(was.occurrences, signal.occurrences)
    starts = [one.start for old, new in pairs if old != new for one in (old, new) if one]
    if was.withdrawn != signal.withdrawn or was.good_at != signal.good_at:
        starts.append(signal.first.start)
    return min([*starts, was.until, signal.until])


def _ask_to_follow(findings: Findings, signal: str, since: int) -> None:
    findings.to_follow[signal] = min(since, findings.to_follow.get(signal, since))


def _ask_to_link_around(findings: Findings, subject: int, since: int, until: int = AFTER_ALL) -> None:
    for signal in map(findings.signals.__getitem__, findings.looking_at.get(subject, ())):
        # What explains lateness, or is echoed, can come to light after it.
        last = signal.until if signal.kind == "late" or signal.echo_of is not None else signal.first.time
        if since <= last and signal.good_at <= until:
            findings.to_link[signal.id] = None


def _follow_some(history: History, findings: Findings) -> None:
    for identity, since in list(islice(reversed(findings.to_follow.items()), _FOLLOWED_AT_ONCE)):
        signal = findings.signals[identity]
        _put_spread(findings, signal, spread.follow(history, signal, findings.spreads.get(identity, ()), since), since)
        del findings.to_follow[identity]


def _put_spread(findings: Findings, signal: Signal, spells: tuple[spread.Spell, ...], since: int) -> None:
    old = findings.spreads.pop(signal.id, ())
    findings.spreads |= {signal.id: spells} if spells else {}
    if spells == old:
        return
    before, after = ({spell.dataset for spell in some} for some in (old, spells))
    reindex(findings.reaching, signal.id, before, after)
    findings.to_group[signal.id] = None
    for dataset in () if signal.inferred else before | after:
        _ask_to_link_around(findings, dataset, since)


def _link_some(history: History, findings: Findings) -> None:
    waiting = [findings.signals[signal] for signal in islice(reversed(findings.to_link), _LINKED_AT_ONCE)]
    # Any other may need a comparison, and a deadline must not undo many of those.
    some = [one for one in waiting if one.kind == "late"] or waiting[:_COMPARED_AT_ONCE]
    for signal, (link, cause) in zip(some, find_links(history, findings, some), strict=True):
        if cause and cause.inferred and findings.signals.get(cause.id) != cause:
            _put(findings, None, cause.subject, [], [cause])
        _put_link(findings, signal.id, link)
        del findings.to_link[signal.id]


def _put_link(findings: Findings, signal: str, link: Link | None) -> None:
    old = findings.links.pop(signal, Link())
    findings.in_stillness.pop(signal, None)
    reindex(findings.looking_at, signal, old.looked_at, link.looked_at if link else ())
    reindex(findings.explained_by, signal, filter(None, [old.cause]), filter(None, [link.cause if link else None]))
    if link:
        findings.links[signal] = link
        if link.stillness:
            findings.in_stillness[signal] = link.stillness
        if (link.cause, link.stillness) != (old.cause, old.stillness):
            findings.to_group[signal] = None
