"""What one write made of its inputs' columns, indexed for a walk in either direction."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from django.utils.functional import cached_property

from graphapp.events.sql.columns.messages import ANY, SAME
from graphapp.lineage.columns.paths import Paths
from graphapp.store.facts import DatasetRef

Source = tuple[int, str]  # a dataset's key and a field
CaseMatters = Callable[[str], bool]


class Transformation(NamedTuple):
    type: str | None  # DIRECT or INDIRECT
    subtype: str | None
    description: str | None
    masking: bool
    dataset_wide: bool = False  # it bears on every column, as a filter or a sort does
    derived: bool = False  # from the SQL


class Link(NamedTuple):
    """How a source bears on an output."""

    steps: tuple[Transformation, ...] = ()
    derived: bool = False  # the run did not report it
    doubt: str = ""  # why it is only possible

    @property
    def carries_value(self) -> bool:
        """Directly, or in a way that is not known."""
        return not self.steps or any(step.type != "INDIRECT" for step in self.steps)

    def joined(self, other: "Link | None") -> "Link":
        if other is None:
            return self
        if bool(self.doubt) != bool(other.doubt):
            return other if self.doubt else self
        return Link(tuple(dict.fromkeys(self.steps + other.steps)), self.derived and other.derived, self.doubt)


Links = dict[Source, Link]


class Others(NamedTuple):
    """The output columns that are not known by name. A source's field may end with SAME, for the column's own name."""

    links: Links
    excluded: frozenset[str]  # in lower case
    expected: bool  # false if the schemas say that there is none


class Path(NamedTuple):
    source: Source
    output: str
    link: Link


@dataclass(eq=False)
class Mapping:
    datasets: dict[int, DatasetRef]  # the sources, by key
    outputs: Paths  # with ANY, if there are others than those named
    by_output: dict[str, Links]
    dataset_wide: Links
    others: list[Others] = field(default_factory=list)
    # By output, or ANY for all, a table that it comes from and that the run does not list.
    unlisted_tables: dict[str, str] = field(default_factory=dict)

    def into(self, column: str, case_matters: CaseMatters) -> Iterator[Path]:
        """The paths to an output column, to a struct around it, and to its members."""
        named = [output for output in self.outputs.overlapping(column, case_matters) if output != ANY]
        for output in named:
            yield from self._paths(self.by_output.get(output, {}), output)
        if ANY in self.outputs.all and (column == ANY or not named):
            links: Links = {}
            for other in self.others:
                for (dataset, used), link in other.links.items() if _may_hold(other, column) else ():
                    source = dataset, _any_of(used) if column == ANY else used.replace(SAME, column)
                    links[source] = link.joined(links.get(source))
            yield from self._paths(links, column)

    def _paths(self, links: Links, output: str) -> Iterator[Path]:
        # Keys are hashes of names, so their order is the same on every installation.
        for source in sorted({*links, *self.dataset_wide}):
            own, wide = links.get(source), self.dataset_wide.get(source)
            yield Path(source, output, own.joined(wide) if own else self.dataset_wide[source])

    def out_of(self, dataset: int, column: str, case_matters: CaseMatters) -> Iterator[Path]:
        """The paths from an input column, from a struct around it, and from its members."""
        for used in self.inputs[dataset].overlapping(column, case_matters):
            source = dataset, used
            own, wide = self._by_source.get(source, {}), self.dataset_wide.get(source)
            for output in sorted(self.outputs.all if wide else own):
                link = own[output].joined(wide) if output in own else self.dataset_wide[source]
                yield Path((dataset, column) if used == ANY else source, output, link)
        for other in self.others:
            for (key, used), link in other.links.items():
                if key == dataset and used.endswith(SAME) and (name := self._passed_on(other, used[:-1], column)):
                    yield Path((dataset, column), name, link.joined(self.dataset_wide.get((dataset, column))))

    def _passed_on(self, other: Others, struct: str, column: str) -> str | None:
        if column == ANY or (struct and struct.lower().startswith(f"{column.lower()}.")):
            return ANY if other.expected else None
        name = column[len(struct) :]
        if not column.lower().startswith(struct.lower()) or name.partition(".")[0].lower() in other.excluded:
            return None
        return name if other.expected or not self.outputs.overlapping(name, lambda _: False) else None

    @cached_property
    def inputs(self) -> dict[int, Paths]:
        """By dataset key, the fields that were used by name, with ANY if all were."""
        fields: dict[int, list[str]] = {dataset: [] for dataset in self.datasets}
        for dataset, used in (*self._by_source, *self.dataset_wide):
            fields[dataset].append(used)
        return {dataset: Paths(paths) for dataset, paths in fields.items()}

    def passes_on(self, dataset: int) -> bool:
        """Whether columns of this input that are not known by name go into the output."""
        return any(key == dataset for other in self.others if other.expected for key, _ in other.links)

    @cached_property
    def _by_source(self) -> dict[Source, dict[str, Link]]:
        outputs: dict[Source, dict[str, Link]] = defaultdict(dict)
        for output, links in (*self.by_output.items(), *((ANY, one.links) for one in self.others if one.expected)):
            for source, link in links.items():
                if not source[1].endswith(SAME):
                    outputs[source][output] = link
        return outputs


def _may_hold(other: Others, column: str) -> bool:
    return other.expected and column.partition(".")[0].lower() not in other.excluded


def _any_of(used: str) -> str:
    return used.removesuffix(SAME).rstrip(".") or ANY
