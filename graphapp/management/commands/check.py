import argparse
import sys
from pathlib import Path
from typing import Any

import msgspec
from django.conf import settings
from django.core.management import CommandError

from graphapp.events.producers.dbt_manifest import Manifest
from graphapp.management.questions import GateCommand, answering, as_json, as_text
from graphapp.management.summaries import COMMANDS
from graphapp.queries.check import answer_check
from graphapp.queries.check_wording import as_markdown, as_plain_text
from graphapp.queries.shapes.check import CheckReply, CheckRequest

BREAKS = 1
_LOCAL_SITE = "http://127.0.0.1:8000"


class Command(GateCommand):
    help = f"{COMMANDS['check']}. Exits with 0 if nothing breaks, 1 if something does, and 2 on trouble."

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("manifest", metavar="MANIFEST", nargs="?", help="target/manifest.json, after `dbt compile`")
        parser.add_argument("--dataset", metavar="ID", help="with --sql, in place of a manifest")
        parser.add_argument(
            "--sql", metavar="FILE", help="the query or script that would build it. - is standard input"
        )
        parser.add_argument("--dialect", help="such as snowflake (default: the manifest's, or that of the last run)")
        parser.add_argument("--namespace", help="production's, where several have these tables")
        parser.add_argument(
            "--map",
            action="append",
            default=[],
            metavar="CI=PRODUCTION",
            help="a database or schema as compiled, and its name in production, where that is not found by itself",
        )
        parser.add_argument(
            "--format",
            dest="output",
            choices=["text", "json", "markdown"],
            default="text",
            help="json is that of POST /check, and markdown is for a pull request's comment",
        )

    def handle(self, *args: Any, output: str, **options: Any) -> None:
        asked = _request(options)
        if self.server:
            reply, site = self.server.ask("/check", asked).decoded(CheckReply), self.server.url
        else:
            with answering() as history:
                reply = answer_check(history, asked)
            site = settings.LINEAGE_PUBLIC_URL.origin + settings.LINEAGE_PUBLIC_URL.prefix or _LOCAL_SITE
        if output == "markdown":
            self.stdout.write(as_markdown(reply, site))
        else:
            self.stdout.write(as_json(reply) if output == "json" else as_text(as_plain_text(reply)))
        if not reply.ok:
            sys.exit(BREAKS)


def _request(options: dict[str, Any]) -> CheckRequest:
    manifest, dataset, sql = options["manifest"], options["dataset"], options["sql"]
    if bool(manifest) == bool(dataset) or bool(dataset) != bool(sql):
        raise CommandError("Give either MANIFEST, or both --dataset and --sql.")
    pairs = [text.partition("=") for text in options["map"]]
    if not all(old and new for old, _, new in pairs):
        raise CommandError("--map takes two names with = between them, such as ci.pr_12=warehouse.analytics.")
    asked = CheckRequest(
        None, dataset, None, options["dialect"], options["namespace"], {old: new for old, _, new in pairs}
    )
    path = manifest or sql
    try:
        text = (sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()).decode("utf-8-sig")
        if manifest:
            asked.manifest = msgspec.json.decode(text, type=Manifest)
        else:
            asked.sql = text
    except OSError as error:
        raise CommandError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise CommandError(f"{path} is not UTF-8 text.") from None
    except msgspec.DecodeError as error:
        raise CommandError(f"{path} is not a dbt manifest: {error}.") from None
    return asked
