"""Progress bars and reports. Text from events reaches the terminal only through `printable`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.core.management import BaseCommand
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, ProgressColumn, TextColumn, TimeRemainingColumn

from graphapp.ingest.receiving.report import Problem, Report
from graphapp.util.text import plural, printable


def progress_bar(amount: ProgressColumn) -> Progress:
    """A bar on standard error that shows only on a terminal, and goes when it is done."""
    console = Console(stderr=True)
    columns = (TextColumn("{task.description}"), BarColumn(), amount, TimeRemainingColumn())
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)


@contextmanager
def counting(description: str) -> Iterator[Callable[[int, int], None]]:
    """A bar for a function that reports how many things it has done, and of how many."""
    with progress_bar(MofNCompleteColumn()) as progress:
        task = progress.add_task(description, total=None)
        yield lambda done, total: progress.update(task, completed=done, total=total)


def print_report(command: BaseCommand, report: Report) -> None:
    """Problems go to standard error, and the summary to standard output."""
    print_problems(command, report)
    summary = (
        f"{report.new:,} new, {report.duplicate:,} duplicate, {report.rejected:,} rejected, {report.skipped:,} skipped"
    )
    if report.warned:
        summary += f", {plural(report.warned, 'warning')}"
    command.stdout.write(summary)
    command.stdout.flush()


def print_problems(command: BaseCommand, report: Report) -> None:
    _print_problems(command, "warning", report.warnings, report.warned)
    _print_problems(command, "rejected", report.rejections, report.rejected)


def _print_problems(command: BaseCommand, kind: str, listed: list[Problem], count: int) -> None:
    style = command.style.WARNING if kind == "warning" else command.style.ERROR
    for problem in listed:
        command.stderr.write(f"{kind}: {printable(str(problem))}", style)
    if count > len(listed):
        command.stderr.write(f"{kind}: and {count - len(listed):,} more", style)
