"""The `lineage-viewer` command. Each subcommand is a Django management command; `--help` loads no Django."""

import argparse
import os
import sys

from graphapp.management.summaries import COMMANDS
from lineage_viewer import __version__
from lineage_viewer.config.garbage_collection import collect_rarely


def main() -> None:
    if len(sys.argv) > 1 and sys.argv[1] in COMMANDS:
        # A variable left over from another Django project must not redirect this one.
        os.environ["DJANGO_SETTINGS_MODULE"] = "lineage_viewer.settings"
        manage(["lineage-viewer", *sys.argv[1:]])
        return
    parser = argparse.ArgumentParser(
        prog="lineage-viewer",
        description="A time machine for data lineage.",
        epilog="Run `lineage-viewer COMMAND --help` for a command's options.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    parser.parse_args()
    parser.print_help()


def manage(argv: list[str]) -> None:
    """Run a management command. A bad setting gets one line instead of a traceback."""
    import django
    from django.conf import settings
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line
    from django.core.management.commands.check import Command as DjangosCheck

    from lineage_viewer.config.environment import switch_to_demo_store

    collect_rarely()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "lineage_viewer.settings")
    if argv[1:2] == ["demo"]:
        switch_to_demo_store()
    try:
        settings.INSTALLED_APPS  # noqa: B018 (loads the settings, whose errors Django would defer)
    except ImproperlyConfigured as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if argv[1:2] in (["diff"], ["check"]) else 1)  # to those two, 1 is an answer
    try:
        if argv[1:2] == ["check"] and argv[0] != "lineage-viewer":
            django.setup()
            DjangosCheck().run_from_argv(argv)  # ours has its name, and deployments run it through manage.py
        else:
            execute_from_command_line(argv)
    except KeyboardInterrupt:
        sys.exit(130)
