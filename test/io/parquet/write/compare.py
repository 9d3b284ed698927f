"""Reads pairs of files with pyarrow, a Parquet file and an Arrow stream, and fails unless they hold the same table."""
import sys

import pyarrow as pa
import pyarrow.parquet as pq

for parquet, stream in zip(sys.argv[1::2], sys.argv[2::2]):
    actual = pq.read_table(parquet, page_checksum_verification=True)
    expected = pa.ipc.open_stream(stream).read_all()
    actual.validate(full=True)
    assert actual.schema.equals(expected.schema), f"{parquet}:\n{actual.schema}\nin place of\n{expected.schema}"
    for name in expected.column_names:
        assert actual[name].equals(expected[name]), f"{parquet}: {name} differs"
    metadata = pq.read_metadata(parquet)
    for group in range(metadata.num_row_groups):
        for leaf in range(metadata.num_columns):
            chunk = metadata.row_group(group).column(leaf)
            assert chunk.is_stats_set and chunk.has_offset_index, f"{parquet}: {chunk.path_in_schema}"
    print(actual.num_rows)
