"""Answers each line of JSON on its input with one on its output. The argument says which library to use."""

import json
import sys

import pyarrow as pa
import pyarrow.compute as pc

Q6 = "l_shipdate >= '1994-01-01' AND l_shipdate < '1995-01-01' AND l_discount >= 0.05 AND l_discount <= 0.07 AND l_quantity < 24"

if sys.argv[1] == "deltalake":
    from deltalake import DeltaTable, QueryBuilder

    def query(location, sql):
        return pa.table(QueryBuilder().register("t", DeltaTable(location)).execute(sql).read_all()).to_pylist()

    def q6(location):
        return query(location, f"SELECT sum(l_extendedprice * l_discount) AS revenue FROM t WHERE {Q6}")

    def one_day(location, day):
        return query(location, f"SELECT sum(a) AS total FROM t WHERE day = {day}")

else:
    from pyiceberg.table import StaticTable

    def scan(location, where, *columns):
        return StaticTable.from_metadata(location).scan(row_filter=where, selected_fields=columns).to_arrow()

    def q6(location):
        rows = scan(location, Q6, "l_extendedprice", "l_discount")
        return [{"revenue": pc.sum(pc.multiply(*rows.columns)).as_py()}]

    def one_day(location, day):
        return [{"total": pc.sum(scan(location, f"day = {day}", "a")["a"]).as_py()}]


for line in sys.stdin:
    request = json.loads(line)
    print(json.dumps(globals()[request.pop("work")](**request)), flush=True)
