"""The core of the product, for what the API and the commands cannot show. When a name moves, only this file changes."""

from graphapp.access import grants, tokens, users
from graphapp.access.caller import LOCAL, Caller, Forbidden, Grant, Role, acting_as
from graphapp.demo import generate_events, landmarks, story
from graphapp.demo.month import generate_repair
from graphapp.entities.ids import join_id, split_id
from graphapp.events.files import TooLarge, read_body, read_path, read_stream
from graphapp.events.limits import MEGABYTE, Limits
from graphapp.events.parse import parse_event
from graphapp.events.patterns import parse_pattern
from graphapp.events.records import Record, Skipped, Unreadable
from graphapp.ingest.aliases import rule_changes
from graphapp.ingest.receiving.importer import import_records
from graphapp.lineage.node_ids import resolve
from graphapp.management.summaries import COMMANDS
from graphapp.models.db import sql
from graphapp.operations.export.log_export import LogSelection, selected_events
from graphapp.operations.rebuild import DERIVED_MODELS, rebuild
from graphapp.operations.retention import pruning
from graphapp.render.formats import FORMATS
from graphapp.store import blocks
from graphapp.store.datasets.binding import Read, bind
from graphapp.store.history import History, open_history
from graphapp.store.write_lock import write_transaction
from graphapp.util.times import format_time, parse_time
from lineage_viewer.config.log_masking import Redact
from lineage_viewer.server.handler import THREADS
