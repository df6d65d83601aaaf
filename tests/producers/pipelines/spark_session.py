"""A Spark session with Iceberg, Delta Lake and the OpenLineage listener, which takes one JSON command a line."""

import json
import sys
import threading
import time

from pyspark.sql import SparkSession

EXTENSIONS = [
    "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
    "io.delta.sql.DeltaSparkSessionExtension",
]

url, jars, warehouse = sys.argv[1:]
spark = (
    SparkSession.builder.master("local[2]")
    .appName("lake")
    .config("spark.driver.extraClassPath", jars)
    .config("spark.driver.host", "127.0.0.1")
    .config("spark.ui.enabled", "false")
    .config("spark.sql.shuffle.partitions", "1")
    .config("spark.sql.extensions", ",".join(EXTENSIONS))
    .config("spark.sql.catalog.spark_catalog", "org.apache.spark.sql.delta.catalog.DeltaCatalog")
    .config("spark.databricks.delta.snapshotPartitions", "1")
    .config("spark.sql.catalog.lake", "org.apache.iceberg.spark.SparkCatalog")
    .config("spark.sql.catalog.lake.type", "hadoop")
    .config("spark.sql.catalog.lake.warehouse", warehouse)
    .config("spark.extraListeners", "io.openlineage.spark.agent.OpenLineageSparkListener")
    .config("spark.openlineage.namespace", "spark")
    .config("spark.openlineage.transport.type", "http")
    .config("spark.openlineage.transport.url", url)
    .getOrCreate()
)
spark.sparkContext.setLogLevel("ERROR")


def sql(statement):
    spark.sql(statement)


def append(query, table):
    spark.sql(query).writeTo(table).append()


def overwrite_partitions(query, table):
    spark.sql(query).writeTo(table).overwritePartitions()


def commit_during(slow_statement, commit):
    reading = threading.Thread(target=sql, args=[slow_statement])
    reading.start()
    while not spark.sparkContext.statusTracker().getActiveStageIds():
        time.sleep(0.05)
    sql(commit)
    reading.join()


def stream(source, target):
    """By foreachBatch, since the listener reports no file sink, and neither end of a stream between Iceberg tables."""
    rows = spark.readStream.schema("id bigint, day int, loads string").json(source)
    writer = rows.writeStream.queryName("copy_pings").trigger(availableNow=True)
    writer = writer.foreachBatch(lambda batch, _: batch.write.mode("append").json(target))
    writer.option("checkpointLocation", f"{warehouse}/checkpoint").start().awaitTermination()


def append_files(query, folder):
    spark.sql(query).write.mode("append").json(folder)


def save(query, form, mode, folder, options):
    spark.sql(query).write.format(form).mode(mode).options(**options).partitionBy("day").save(folder)


def loads_in_folder(form, folder):
    return sorted({row.loads for row in spark.read.format(form).load(folder).collect()})


def loads_in(tables):
    """It reads the files through Iceberg's own reader, so that looking is no run."""
    jvm, found = spark._jvm, {}
    for name in tables:
        table = jvm.org.apache.iceberg.spark.Spark3Util.loadIcebergTable(spark._jsparkSession, name)
        table.refresh()
        rows = jvm.org.apache.iceberg.data.IcebergGenerics.read(table).build().iterator()
        found[name] = sorted({row.getField("loads") for row in rows})
    return found


for line in sys.stdin:
    command, *arguments = json.loads(line)
    try:
        reply = {"result": globals()[command](*arguments)}
    except Exception as error:
        reply = {"error": str(error)[:2000]}
    spark.sparkContext._jsc.sc().listenerBus().waitUntilEmpty()
    print(json.dumps(reply), flush=True)
spark.stop()
