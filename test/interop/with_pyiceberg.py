"""Takes steps on an Iceberg table with pyiceberg, and prints their results as JSON."""

import json
import sys

import pyarrow.parquet as pq
from pyiceberg.catalog.rest import RestCatalog

request = json.loads(sys.argv[1])
catalog = RestCatalog("test", **request["catalog"])


def table():
    return catalog.load_table(request["name"])


def append(path):
    target = table()
    target.append(pq.read_table(path).cast(target.schema().as_arrow()))


def rename(old, new):
    table().update_schema().rename_column(old, new).commit()


STEPS = {
    "export": lambda path: pq.write_table(table().scan().to_arrow(), path),
    "ids": lambda where: sorted(table().scan(row_filter=where, selected_fields=["id"]).to_arrow()["id"].to_pylist()),
    "files": lambda where: len(table().scan(row_filter=where).plan_files()),
    "records": lambda: int(table().current_snapshot().summary["total-records"]),
    "append": append,
    "delete": lambda where: table().delete(where),
    "rename": rename,
}
print(json.dumps([STEPS[name](*arguments) for name, *arguments in request["steps"]]))
