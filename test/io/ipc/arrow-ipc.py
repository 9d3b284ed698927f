"""Compares pairs of IPC files in pyarrow, and writes files for the reader. Usage: folder [ours theirs]..."""
import datetime, decimal, json, sys
import polars as pl
import pyarrow as pa

folder, *paths = sys.argv[1:]

def read(path):
    table = (pa.ipc.open_file if path.endswith('.arrow') else pa.ipc.open_stream)(path).read_all()
    table.validate(full=True)
    return table

alike = [read(ours).equals(read(theirs)) for ours, theirs in zip(paths[::2], paths[1::2])]

rows = range(10_100)
table = pa.table({
    'n': pa.array(rows, pa.int64()),
    'text': pa.array([None if n % 7 == 0 else f'a long enough string {n}' for n in rows], pa.string_view()),
    'kind': pa.array([f'k{n % 3}' for n in rows]).dictionary_encode(),
    'day': pa.array([datetime.date(2026, 1, 1 + n % 28) for n in rows]),
    'price': pa.array([decimal.Decimal(n) / 100 for n in rows], pa.decimal128(9, 2)),
    'list': pa.array([[n] * (n % 3) for n in rows], pa.large_list(pa.int32())),
})

def write(name, new, table, **options):
    with new(f'{folder}/{name}', table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table)

for codec in ('lz4', 'zstd'):
    write(f'pyarrow-{codec}.arrow', pa.ipc.new_file, table, compression=codec)
    write(f'pyarrow-{codec}.arrows', pa.ipc.new_stream, table, compression=codec)
    write(f'small-{codec}.arrows', pa.ipc.new_stream, table.select(['n']).slice(0, 300), compression=codec)
    write(f'large-{codec}.arrows', pa.ipc.new_stream, pa.table({'n': list(range(1000)) * 300}), compression=codec)
    pl.from_arrow(table).write_ipc(f'{folder}/polars-{codec}.arrow', compression=codec)
    pl.from_arrow(table).write_ipc_stream(f'{folder}/polars-{codec}.arrows', compression=codec)

write('odd.arrows', pa.ipc.new_stream, pa.table({
    'runs': pa.RunEndEncodedArray.from_arrays([2], [7]),
    'views': pa.array([[1], [2]], pa.list_view(pa.int8())),
    'union': pa.UnionArray.from_dense(pa.array([0, 0], pa.int8()), pa.array([0, 1], pa.int32()), [pa.array([1, 2])]),
    'n': pa.array([1, 2], pa.int8()),
}))

# A delta, and then a replacement.
write('dictionaries.arrows', pa.ipc.new_stream, pa.Table.from_batches([
    pa.record_batch({'x': pa.DictionaryArray.from_arrays(codes, entries)})
    for codes, entries in [([0], ['a']), ([1, 0], ['a', 'b']), ([0], ['c'])]
]), emit_dictionary_deltas=True)

print(json.dumps(alike))
