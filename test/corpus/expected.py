"""Writes the rows of each file in a checkout of apache/parquet-testing as pyarrow reads them, for data.test.ts."""

import gzip
import json
import math
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
# data.test.ts has a test of its own for each of these.
WITHOUT_ROWS = ("corrupt-checksum", "incorrect_map_schema", "large_string_map")
# The value that the corpus documents for the last row of int96_from_spark.parquet, which pyarrow wraps around.
LAST_SPARK_MICROSECONDS = 9089380393200000000


def plain(scalar):
    """A value as `plain` in data.test.ts writes it."""
    kind = scalar.type
    if not scalar.is_valid:
        return None
    if isinstance(kind, pa.BaseExtensionType) and not isinstance(kind, pa.UuidType):
        return plain(scalar.value)
    if pa.types.is_struct(kind):
        return {field.name: plain(scalar[index]) for index, field in enumerate(kind)}
    if pa.types.is_map(kind):
        return [[plain(entry[0]), plain(entry[1])] for entry in scalar.values]
    if pa.types.is_nested(kind):
        return [plain(item) for item in scalar.values]
    if pa.types.is_timestamp(kind):
        return str(scalar.value * NANOSECONDS[kind.unit])
    if pa.types.is_date32(kind):
        return str(scalar.value * 86_400 * 10**9)
    if pa.types.is_time(kind):
        text = scalar.cast(pa.string()).as_py()
        return text.rstrip("0").rstrip(".") if "." in text else text
    value = scalar.as_py()
    if pa.types.is_decimal(kind):
        return format(value, "f")
    if pa.types.is_floating(kind):
        if math.isfinite(value):
            return "-0" if value == 0 and math.copysign(1, value) < 0 else value
        return json.dumps(value)
    if isinstance(value, bytes):
        return value.hex()
    return str(value) if kind in (pa.int64(), pa.uint64(), pa.uuid()) else value


corpus = Path(sys.argv[1])
for path in sorted((corpus / "data").rglob("*.parquet")):
    if any(part in path.name for part in WITHOUT_ROWS):
        continue
    # Some of Spark's timestamps lie past what nanoseconds can hold.
    table = pq.ParquetFile(path, coerce_int96_timestamp_unit="us" if "from_spark" in path.name else "ns").read()
    rows = [dict(zip(table.column_names, map(plain, row))) for row in zip(*table.columns)]
    if "from_spark" in path.name:
        rows[-1]["a"] = str(LAST_SPARK_MICROSECONDS * 1000)
    target = corpus / "expected" / f"{path.relative_to(corpus / 'data')}.json.gz"
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(gzip.compress(json.dumps(rows).encode()))
