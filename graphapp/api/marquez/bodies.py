"""The bodies of the deprecated writes."""

from typing import Literal

from graphapp.api.marquez.writing import Text
from graphapp.curation.registering import DatasetDeclaration, JobDeclaration
from graphapp.curation.tags import checked_tag
from graphapp.queries.shapes.common import Id, Shape, Time
from graphapp.util.text import quoted
from graphapp.util.times import parse_time


class FieldMeta(Shape):
    name: Text
    type: str | None = None
    tags: list[Text] | None = None
    description: str | None = None


class DatasetMeta(Shape):
    """A STREAM needs `schemaLocation`."""

    type: Literal["DB_TABLE", "STREAM"]
    physical_name: Text
    source_name: Text
    schema_location: str | None = None
    fields: list[FieldMeta] | None = None
    tags: list[Text] | None = None
    description: str | None = None
    run_id: Text | None = None

    def __post_init__(self) -> None:
        if self.type == "STREAM" and not self.schema_location:
            raise ValueError("A STREAM needs `schemaLocation`")

    def tags_by_field(self) -> dict[str, list[str]]:
        """The dataset's own stand under the empty name."""
        given = {"": self.tags} | {one.name: one.tags for one in self.fields or ()}
        return {field: [checked_tag(tag) for tag in tags] for field, tags in given.items() if tags}

    def declaration(self) -> DatasetDeclaration:
        return DatasetDeclaration(
            type=self.type,
            physical_name=self.physical_name,
            schema_location=self.schema_location if self.type == "STREAM" else None,
            source_name=self.source_name,
            fields=[{"name": one.name, "type": one.type, "description": one.description} for one in self.fields or ()],
            description=self.description,
            run_id=self.run_id,
        )


class JobMeta(Shape):
    type: Literal["BATCH", "STREAM", "SERVICE"]
    inputs: list[Id]
    outputs: list[Id]
    location: str | None = None
    description: str | None = None
    run_id: Text | None = None

    def declaration(self) -> JobDeclaration:
        inputs, outputs = ([(one.namespace, one.name) for one in side] for side in (self.inputs, self.outputs))
        return JobDeclaration(self.type, inputs, outputs, self.location, self.description, self.run_id)


class RunMeta(Shape):
    id: Text | None = None
    nominal_start_time: Time | None = None
    nominal_end_time: Time | None = None
    args: dict[str, str | int | float | bool | None] | None = None

    def __post_init__(self) -> None:
        for name, text in (("nominalStartTime", self.nominal_start_time), ("nominalEndTime", self.nominal_end_time)):
            if text is not None and parse_time(text) is None:
                raise ValueError(f"`{name}` is not a time: {quoted(text)}")

    def nominal_times(self) -> tuple[int | None, int | None]:
        return parse_time(self.nominal_start_time), parse_time(self.nominal_end_time)

    def args_as_text(self) -> dict[str, str]:
        return {
            name: str(value).lower() if isinstance(value, bool) else str(value)
            for name, value in (self.args or {}).items()
            if value is not None
        }
