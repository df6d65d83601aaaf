"""Import the trace requests of a file. The report counts their spans as it counts events."""

from dataclasses import dataclass, field

from django.conf import settings

from graphapp.access.caller import Forbidden, Role, current_caller
from graphapp.events.otlp import BadTraces, Span, read_request
from graphapp.events.records import TraceRequest
from graphapp.ingest.receiving.report import Problem, Report


@dataclass
class SpanBatch:
    spans: list[Span] = field(default_factory=list)
    rejected: list[Problem] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.spans) + len(self.rejected)

    def add(self, request: TraceRequest) -> None:
        try:
            spans, rejections = read_request(request.data, request.is_json, settings.LINEAGE_LIMITS)
        except BadTraces as error:
            self.rejected.append(Problem(request.file, request.place, "", str(error)))
            return
        self.rejected += [Problem(request.file, request.place, *rejection) for rejection in rejections]
        caller = current_caller()
        for span in spans:
            try:
                caller.require(Role.WRITE, span.resource.service.namespace, span.resource.service.name)
                self.spans.append(span)
            except Forbidden as refusal:
                self.rejected.append(Problem(request.file, request.place, "service.name", str(refusal)))

    def count_in(self, report: Report, new: int) -> None:
        report.new += new
        report.duplicate += len(self.spans) - new
        for problem in self.rejected:
            report.reject(problem)
        if self.spans:
            times = [*(span.started_at for span in self.spans), *(report.span_times or ())]
            report.span_times = (min(times), max(times))
