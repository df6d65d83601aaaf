"""The question of what a change would break."""

from collections import defaultdict
from collections.abc import Iterator

from graphapp.entities.audience import Audience, find_audience
from graphapp.events.producers.dbt_manifest import proposal_of
from graphapp.events.proposal import Proposal, Step
from graphapp.events.sql.dialects import known_dialect
from graphapp.lineage.catalog.labels import labels_of
from graphapp.lineage.catalog.summaries import dataset_nodes
from graphapp.lineage.check.findings import VERDICTS, ChangedModel, Check, Effect, Verdict
from graphapp.lineage.check.judging import check_proposal
from graphapp.lineage.check.production import Production, match_production, of_one_dataset
from graphapp.lineage.errors import BadQuestion
from graphapp.lineage.graph.exposures import find_exposures
from graphapp.lineage.impact.findings import Affected, Impact, Reader
from graphapp.lineage.node_ids import Focus, resolve
from graphapp.queries.shapes.check import (
    CheckedColumn,
    CheckedModel,
    CheckFinding,
    CheckOwner,
    CheckReply,
    CheckRequest,
)
from graphapp.store.facts import DatasetRef
from graphapp.store.history import History
from graphapp.util.column_names import listed
from graphapp.util.text import plural, quoted, storable
from graphapp.util.times import format_known_time, now_micros

_HIDDEN = "Some of what lies downstream is hidden from you, and was not checked."


def answer_check(history: History, asked: CheckRequest) -> CheckReply:
    proposal, production = _proposal(history, asked)
    check = check_proposal(history, proposal, production)
    if asked.sql and (own := [one for one in check.findings if one.work.is_edited and one.verdict == "unknown"]):
        raise BadQuestion(f"The change cannot be checked: {own[0].why}.")
    audience = _audience(history, check, production)
    lists: dict[Verdict, list[CheckFinding]] = {verdict: [] for verdict in VERDICTS}
    for verdict, finding in (
        *_jobs(check, production, audience),
        *_consumers(history, check, proposal, production, audience),
    ):
        lists[verdict].append(finding)
    concerns: dict[str, list[str]] = defaultdict(list)
    for finding in (finding for some in lists.values() for finding in some):
        for owner in finding.owners:
            concerns[owner].append(finding.name)
    notices = [_HIDDEN] * check.hidden
    if left_out := list(proposal.left_out):
        notices.append(
            f"{plural(len(left_out), 'model')} with no compiled SQL counted as unchanged: {listed(left_out)}."
        )
    return CheckReply(
        ok=not lists["breaks"],
        compared=check.compared,
        models=[_model(model) for model in check.models],
        owners=[CheckOwner(name, concerns[name]) for name in sorted(concerns)],
        notices=notices,
        **lists,
    )


def _proposal(history: History, asked: CheckRequest) -> tuple[Proposal, Production]:
    if asked.dialect and not known_dialect(asked.dialect):
        raise BadQuestion(
            f"dialect: {quoted(asked.dialect)} is not known. Try one such as snowflake, bigquery or spark."
        )
    namespace = asked.namespace and storable(asked.namespace)
    if asked.manifest and not (asked.dataset or asked.sql):
        proposal = proposal_of(asked.manifest)
        if not any(step.sql and step.table for step in proposal.steps.values()):
            raise BadQuestion("The manifest has no compiled SQL. Make it with `dbt compile`, not `dbt parse`.")
        proposal = proposal._replace(dialect=asked.dialect or proposal.dialect)
        return proposal, match_production(history, proposal, asked.map, namespace or None)
    if asked.manifest or not (asked.dataset and asked.sql and asked.sql.strip()):
        raise BadQuestion("Give either a manifest, or a dataset and its SQL.")
    dataset = resolve(history, storable(asked.dataset), namespace=namespace).dataset
    if dataset is None:
        raise BadQuestion("dataset: Give a dataset, not a job or a run.")
    step = Step("", dataset.name, dataset.name, sql=asked.sql)
    return Proposal({step.id: step}, asked.dialect, now_micros()), of_one_dataset(history, step, dataset)


def _model(model: ChangedModel) -> CheckedModel:
    node_id = None if model.status == "added" else model.dataset.id
    columns = [CheckedColumn(*change) for change in model.columns]
    return CheckedModel(model.name, node_id, model.status, model.rows_changed, columns)


def _audience(history: History, check: Check, production: Production) -> Audience:
    works = [finding.work for finding in check.findings]
    datasets = list({*check.effects, *(output for work in works for output in work.outputs)} - production.new)
    if not datasets:
        return Audience([], [])
    labels, impact = labels_of(history, "dataset", [dataset.key for dataset in datasets]), Impact("")
    impact.affected = [
        Affected(one, None, 0, None, None, None, True, 1, owners=list(labels[one.key].owners)) for one in datasets
    ]
    impact.readers = [Reader(work.job, None) for work in works if work.job]
    return find_audience(history, Focus(dataset=datasets[0]), impact)


def _jobs(check: Check, production: Production, audience: Audience) -> Iterator[tuple[Verdict, CheckFinding]]:
    for finding in check.findings:
        work, job = finding.work, finding.work.job
        outputs = [dataset for dataset in work.outputs if dataset not in production.new]
        owners = [
            owner.name for owner in audience.owners if job in owner.jobs or not owner.datasets.isdisjoint(outputs)
        ]
        yield (
            finding.verdict,
            CheckFinding(
                kind="job" if not work.step else "model" if work.outputs else "test",
                name=work.name,
                node_id=job.id if job else None,
                dataset_ids=[dataset.id for dataset in outputs],
                why=finding.why,
                columns=finding.columns,
                owners=owners,
                last_ran=format_known_time(work.run.start) if work.run else None,
            ),
        )


def _consumers(
    history: History, check: Check, proposal: Proposal, production: Production, audience: Audience
) -> Iterator[tuple[Verdict, CheckFinding]]:
    """Exposures and services, which say which tables they read and not which columns."""
    effects = {
        dataset: effect
        for dataset, effect in check.effects.items()
        if dataset not in production.new and (effect.alters_data or effect.is_blocked)
    }
    exposures = {
        one.id: (one.name, one.owners, [node.dataset for node in one.nodes])
        for one in find_exposures(history, dataset_nodes(history, list(effects)))
    }
    for exposure, steps in proposal.exposures:
        read = [production.datasets[key] for key in steps if production.datasets.get(key) in effects]
        exposures[f"exposure:{exposure.id}"] = exposure.name, list(exposure.owners), read
    for node_id, (name, owners, read) in sorted(exposures.items()):
        if read:
            verdict, why = _of_consumer({dataset: effects[dataset] for dataset in read})
            yield verdict, CheckFinding("exposure", name, node_id, [one.id for one in read], why, None, owners, None)
    services = defaultdict(list)
    for one in audience.reads:
        if one.dataset in effects:
            services[one.service].append(one)
    for service, reads in sorted(services.items()):
        verdict, why = _of_consumer({one.dataset: effects[one.dataset] for one in reads})
        owners = [owner.name for owner in audience.owners if service in owner.services]
        last = format_known_time(max(one.last for one in reads))
        ids = sorted({one.dataset.id for one in reads})
        yield verdict, CheckFinding("service", service, f"service:{service}", ids, why, None, owners, last)


def _of_consumer(read: dict[DatasetRef, Effect]) -> tuple[Verdict, str]:
    def judged(dataset: DatasetRef, effect: Effect) -> tuple[int, Verdict, str]:
        reads = f"it reads {dataset.name}"
        if effect.is_dropped:
            return 0, "breaks", f"{reads}, which would no longer be built"
        if effect.is_blocked:
            return 1, "blocked", f"{reads}, which could not be built"
        if effect.gone or effect.retyped:
            how = f"loses {listed(sorted(effect.gone))}" if effect.gone else f"retypes {listed(sorted(effect.retyped))}"
            return 2, "unknown", f"{reads}, which {how}, and it does not say which columns it uses"
        return (
            (3, "changes", f"{reads}, whose values change")
            if effect.changed
            else (4, "unknown", f"{reads}, which may change")
        )

    return min(judged(dataset, effect) for dataset, effect in read.items())[1:]
