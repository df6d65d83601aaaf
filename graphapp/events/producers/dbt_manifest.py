"""Read a compiled dbt project as a proposal. Only these few parts of a manifest need to be sent."""

import re
from collections.abc import Iterator

from msgspec import Struct, field

from graphapp.events.facts import Exposure
from graphapp.events.proposal import ColumnRule, Proposal, Step
from graphapp.util.times import parse_time

_BUILT = ("model", "snapshot", "seed")
_COLUMN_RULES: dict[str | None, ColumnRule] = {
    "fail": "strict",
    "append_new_columns": "grows",
    "sync_all_columns": "follows",
}
_JOB_SUFFIX = re.compile(r"(?:\.build)?(?:\.run|\.snapshot|\.seed)?$")
_QUOTES = str.maketrans("", "", '"`[]')


class _Part(Struct, omit_defaults=True):
    pass


class ManifestMetadata(_Part):
    adapter_type: str | None = None
    generated_at: str | None = None


class ManifestConfig(_Part):
    materialized: str | None = None
    on_schema_change: str | None = None
    unique_key: str | list[str] | None = None
    updated_at: str | None = None
    check_cols: str | list[str] | None = None


class ManifestDependencies(_Part):
    nodes: list[str] = []


class ManifestNode(_Part):
    resource_type: str
    name: str
    package_name: str = ""
    relation_name: str | None = None
    language: str | None = None
    compiled_code: str | None = None
    compiled_sql: str | None = None  # before dbt 1.3
    config: ManifestConfig = field(default_factory=ManifestConfig)
    depends_on: ManifestDependencies = field(default_factory=ManifestDependencies)


class ManifestOwner(_Part):
    name: str | None = None
    email: str | list[str] | None = None


class ManifestExposure(_Part):
    name: str
    type: str | None = None
    url: str | None = None
    owner: ManifestOwner | None = None
    depends_on: ManifestDependencies = field(default_factory=ManifestDependencies)


class Manifest(_Part):
    nodes: dict[str, ManifestNode]
    sources: dict[str, ManifestNode] = {}
    exposures: dict[str, ManifestExposure] = {}
    metadata: ManifestMetadata = field(default_factory=ManifestMetadata)


def proposal_of(manifest: Manifest) -> Proposal:
    nodes = manifest.nodes | manifest.sources
    # An ephemeral model is no table. Its SQL is in that of its readers.
    pasted = {key for key, node in nodes.items() if node.config.materialized == "ephemeral"}

    def tables_behind(keys: list[str]) -> tuple[str, ...]:
        seen, waiting = set(), [key for key in keys if key in nodes]
        while waiting:
            if (key := waiting.pop()) not in seen:
                seen.add(key)
                waiting += [one for one in nodes[key].depends_on.nodes if one in nodes] if key in pasted else ()
        return tuple(sorted(seen - pasted))

    steps = {
        key: _step(key, node, tables_behind(node.depends_on.nodes))
        for key, node in nodes.items()
        if key not in pasted and node.resource_type in (*_BUILT, "test", "source")
    }
    by_job = {key.partition(".")[2]: key for key, node in nodes.items() if node.resource_type in _BUILT}

    def step_of_job(name: str) -> str | None:
        """A job is `model.shop.orders` in the structured logs, and else `database.schema.shop.orders`."""
        spellings = (name.split("."), _JOB_SUFFIX.sub("", name, count=1).split("."))
        endings = (".".join(parts[-count:]) for parts in spellings for count in (3, 2))
        return next((by_job[ending] for ending in endings if ending in by_job), None)

    return Proposal(
        steps,
        manifest.metadata.adapter_type,
        parse_time(manifest.metadata.generated_at),
        tuple((_exposure(key, one), tables_behind(one.depends_on.nodes)) for key, one in manifest.exposures.items()),
        "DBT",
        tuple(sorted({f".{node.package_name}." for node in manifest.nodes.values() if node.package_name})),
        step_of_job,
        tuple(
            sorted(step.name for key, step in steps.items() if step.sql is None and nodes[key].resource_type == "model")
        ),
    )


def _step(key: str, node: ManifestNode, depends_on: tuple[str, ...]) -> Step:
    config, spelled = node.config, "" if node.resource_type == "test" else node.relation_name or ""
    is_snapshot, is_incremental = node.resource_type == "snapshot", config.materialized == "incremental"
    rule: ColumnRule = _COLUMN_RULES.get(config.on_schema_change, "fixed") if is_incremental else "follows"
    return Step(
        key,
        node.name,
        spelled.translate(_QUOTES),
        spelled,
        (node.compiled_code or node.compiled_sql) if node.language != "python" else None,
        is_built=node.resource_type != "source",
        depends_on=depends_on,
        column_rule="grows" if is_snapshot else rule,
        needs=tuple(_named_columns(config)) if is_snapshot or is_incremental else (),
        is_wrapped=is_snapshot,
    )


def _named_columns(config: ManifestConfig) -> Iterator[str]:
    for setting in (config.unique_key, config.updated_at, config.check_cols):
        yield from setting if isinstance(setting, list) else [setting] if setting else []


def _exposure(key: str, sent: ManifestExposure) -> Exposure:
    owner = sent.owner and (sent.owner.name or sent.owner.email)
    return Exposure(key, sent.name, sent.type, sent.url, (owner,) if isinstance(owner, str) else tuple(owner or ()))
