"""Report a plain Python job's run, with openlineage-python."""

import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any, Literal, get_args

from lineage_viewer.client.errors import ClientError
from lineage_viewer.client.sending import as_json, send_batch
from lineage_viewer.client.server import Server

try:
    from openlineage.client import event_v2 as events
    from openlineage.client import facet_v2 as facets
    from openlineage.client.uuid import generate_new_uuid
except ModuleNotFoundError:
    raise ClientError("Reporting a job needs the 'report' extra. In a checkout: pip install '.[report]'") from None

logger = logging.getLogger(__name__)

Mode = Literal["append", "overwrite"]


class Run:
    """Name what the job reads before it does, and what it wrote once it has."""

    def __init__(self, server: Server, namespace: str, job: str, sql: str | None) -> None:
        self.id = str(generate_new_uuid())
        self._server = server
        self._job = events.Job(namespace, job, {"sql": facets.sql_job.SQLJobFacet(sql)} if sql else {})
        self._inputs: dict[tuple[str, str], events.InputDataset] = {}
        self._outputs: dict[tuple[str, str], events.OutputDataset] = {}
        self._unsent: list[bytes] = []

    def reads(self, namespace: str, name: str, *, rows: int | None = None) -> None:
        counted = facets.input_statistics_input_dataset.InputStatisticsInputDatasetFacet
        about: dict[str, Any] = {} if rows is None else {"inputStatistics": counted(rowCount=int(rows))}
        self._inputs[namespace, name] = events.InputDataset(namespace, name, inputFacets=about)

    def writes(
        self, namespace: str, name: str, *, mode: Mode, rows: int | None = None, columns: Any | None = None
    ) -> None:
        """`columns` maps names to types, as a DataFrame's `dtypes` does."""
        if mode not in get_args(Mode):
            raise ValueError(f"mode must be 'append' or 'overwrite', not {mode!r}.")
        about: dict[str, Any] = {"writeMode": {"mode": mode}}
        if rows is not None:
            counted = facets.output_statistics_output_dataset.OutputStatisticsOutputDatasetFacet
            about["outputStatistics"] = counted(rowCount=int(rows))
        output = self._outputs[namespace, name] = events.OutputDataset(namespace, name, outputFacets=about)
        if columns is not None:
            fields = [facets.schema_dataset.SchemaDatasetFacetFields(str(n), str(t)) for n, t in columns.items()]
            output.facets = {"schema": facets.schema_dataset.SchemaDatasetFacet(fields)}

    def _add_event(self, state: events.RunState, error: BaseException | None = None) -> None:
        about: dict[str, Any] = {}
        if error:
            message, stack = traceback.format_exception_only(error), traceback.format_exception(error)
            failure = facets.error_message_run.ErrorMessageRunFacet
            about["errorMessage"] = failure("".join(message).strip(), "python", "".join(stack))
        event = events.RunEvent(
            eventType=state,
            eventTime=datetime.now(UTC).isoformat(),
            run=events.Run(self.id, about),
            job=self._job,
            inputs=list(self._inputs.values()),
            outputs=list(self._outputs.values()),
        )
        self._unsent.append(as_json(event))

    def _send(self) -> None:
        """A job must not fail for want of its lineage. What could not be sent goes with the next event."""
        try:
            trouble = [remark.reason for remark in send_batch(self._server, self._unsent).rejected]
            self._unsent.clear()
        except ClientError as error:
            trouble = [str(error)]
        for reason in trouble:
            logger.warning("Lineage Viewer did not take an event of %s: %s", self._job.name, reason)


@contextmanager
def reporting(server: Server, namespace: str, job: str, sql: str | None) -> Iterator[Run]:
    run = Run(server, namespace, job, sql)
    run._add_event(events.RunState.START)
    run._send()
    try:
        yield run
    except BaseException as error:
        ended_well = isinstance(error, SystemExit) and not error.code
        state = events.RunState.ABORT if isinstance(error, KeyboardInterrupt) else events.RunState.FAIL
        run._add_event(*((events.RunState.COMPLETE,) if ended_well else (state, error)))
        raise
    else:
        run._add_event(events.RunState.COMPLETE)
    finally:
        run._send()
