"""Takes steps on a Delta table with deltalake, and prints their results as JSON."""

import json
import sys

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, QueryBuilder, write_deltalake

request = json.loads(sys.argv[1])
location, storage = request["location"], request["storage"]


def table():
    return DeltaTable(location, storage_options=storage)


def query(sql):
    # Unlike to_pyarrow_table, this way of reading follows every feature, and skips files by their statistics.
    return pa.table(QueryBuilder().register("t", table()).execute(sql).read_all())


STEPS = {
    "export": lambda path: pq.write_table(query("SELECT * FROM t"), path),
    "ids": lambda where: sorted(query(f"SELECT id FROM t WHERE {where}")["id"].to_pylist()),
    "append": lambda path: write_deltalake(location, pq.read_table(path), mode="append", storage_options=storage),
    "delete": lambda where: table().delete(where)["num_deleted_rows"],
    "compact": lambda: table().optimize.compact()["numFilesRemoved"],
    "checkpoint": lambda: table().create_checkpoint(),
    "constrain": lambda name, sql: table().alter.add_constraint({name: sql}),
    "transaction": lambda app_id: table().transaction_version(app_id),
}
print(json.dumps([STEPS[name](*arguments) for name, *arguments in request["steps"]]))
