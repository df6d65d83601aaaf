"""Set the product's clock, in this process."""

from types import SimpleNamespace

from graphapp.util import times


def set_clock(monkeypatch, time):
    """It then moves by a microsecond each time that it is read, so that revisions still differ."""
    ticks = iter(range(times.parse_time(time) * 1000, 2**63, 1000))
    monkeypatch.setattr(times, "time", SimpleNamespace(time_ns=lambda: next(ticks)))
