"""OpenLineage facets, and the ones that follow from a table's declaration."""

import re
from datetime import date
from typing import Any, NamedTuple

from graphapp.demo.tables import PARTITION_COLUMN, Column, Table

Json = dict[str, Any]

_SPEC = "https://openlineage.io/spec"
RUN_EVENT_SCHEMA = f"{_SPEC}/2-0-2/OpenLineage.json#/$defs/RunEvent"
_CUSTOM_FACET_SCHEMA = f"{_SPEC}/2-0-2/OpenLineage.json#/$defs/BaseFacet"
# `{kind}` is Job or Dataset.
_SCHEMAS = {
    "columnLineage": "1-2-0/ColumnLineageDatasetFacet",
    "dataQualityAssertions": "1-1-0/DataQualityAssertionsDatasetFacet",
    "dataSource": "1-0-1/DatasourceDatasetFacet",
    "documentation": "1-1-0/Documentation{kind}Facet",
    "errorMessage": "1-0-1/ErrorMessageRunFacet",
    "jobType": "2-0-4/JobTypeJobFacet",
    "lifecycleStateChange": "1-0-1/LifecycleStateChangeDatasetFacet",
    "nominalTime": "1-0-1/NominalTimeRunFacet",
    "outputStatistics": "1-0-2/OutputStatisticsOutputDatasetFacet",
    "ownership": "1-0-1/Ownership{kind}Facet",
    "parent": "1-2-0/ParentRunFacet",
    "processing_engine": "1-1-1/ProcessingEngineRunFacet",
    "schema": "1-2-0/SchemaDatasetFacet",
    "sql": "1-1-0/SQLJobFacet",
    "storage": "1-0-1/StorageDatasetFacet",
    "subset": "1-0-0/BaseSubsetDatasetFacet",
    "symlinks": "1-0-1/SymlinksDatasetFacet",
    "version": "1-0-1/DatasetVersionDatasetFacet",
}
_AGGREGATE = re.compile(r"\b(?:sum|count|min|max)\(")
_MASKING = re.compile(r"\b(?:sha2|count)\(")


class Producer(NamedTuple):
    url: str
    integration: str
    engine: str
    version: str
    in_java: bool = False

    def stamp(self, kind: str, facets: Json) -> Json:
        return {name: {"_producer": self.url, "_schemaURL": _schema_url(name, kind), **f} for name, f in facets.items()}

    def stamp_dataset(self, dataset: Json) -> Json:
        return {key: part if isinstance(part, str) else self.stamp("Dataset", part) for key, part in dataset.items()}


def dataset(table: Table, day: int) -> Json:
    namespace = table.system.namespace
    fields = [{"name": column.name, "type": column.type} for column in table.columns_on(day)]
    facets = {"dataSource": {"name": namespace, "uri": namespace}, "schema": {"fields": fields}}
    return {"namespace": namespace, "name": table.sql_name, "facets": facets}


def written_dataset(table: Table, day: int) -> Json:
    output = dataset(table, day)
    output["facets"] |= {"columnLineage": _column_lineage(table, day), **described(table.description, table.owner)}
    return output


def described(description: str, owner: str) -> Json:
    return {"documentation": {"description": description}, "ownership": {"owners": [{"name": f"team:{owner}"}]}}


def subset(table: Table, condition: str, logical_date: date) -> Json:
    if not table.is_partitioned:
        return {}
    partitions = [{"dimensions": {PARTITION_COLUMN: logical_date.isoformat()}}]
    return {"subset": {condition: {"type": "partition", "partitions": partitions}}}


def _schema_url(facet: str, kind: str) -> str:
    if facet not in _SCHEMAS:
        return _CUSTOM_FACET_SCHEMA
    path = _SCHEMAS[facet].format(kind=kind)
    return f"{_SPEC}/facets/{path}.json#/$defs/{path.partition('/')[2]}"


def _column_lineage(table: Table, day: int) -> Json:
    joins = " ".join(source.on for source in table.sources_on(day))
    clauses = {"JOIN": joins, "FILTER": table.where, "GROUP_BY": table.group_by}
    return {
        "fields": {
            column.name: {"inputFields": _input_fields(table, column.expression, _direct(column))}
            for column in table.columns_on(day)
        },
        "dataset": [
            field
            for subtype, clause in clauses.items()
            for field in _input_fields(table, clause, {"type": "INDIRECT", "subtype": subtype, "masking": False})
        ],
    }


def _direct(column: Column) -> Json:
    expression = column.expression
    if expression[2:].isidentifier():
        return {"type": "DIRECT", "subtype": "IDENTITY", "masking": False}
    subtype = "AGGREGATION" if _AGGREGATE.search(expression) else "TRANSFORMATION"
    return {
        "type": "DIRECT",
        "subtype": subtype,
        "description": expression,
        "masking": bool(_MASKING.search(expression)),
    }


def _input_fields(table: Table, expression: str, transformation: Json) -> list[Json]:
    return [
        {
            "namespace": source.system.namespace,
            "name": source.sql_name,
            "field": name,
            "transformations": [transformation],
        }
        for source, name in table.references(expression)
    ]
