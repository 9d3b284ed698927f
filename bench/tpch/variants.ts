// `lineitem` in forms that the generator's own files do not cover.
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { sqlText } from '../sql.js';
import { writeAtomically } from './generate.js';
import { rewritten } from './rewrite.js';

/** The file that `write_table` makes by default, without holding the whole table: its row groups have 2^20 rows. */
const PYARROW_COPY = `
import sys
import pyarrow.parquet as pq
source = pq.ParquetFile(sys.argv[1])
with pq.ParquetWriter(sys.argv[2], source.schema_arrow) as writer:
    for batch in source.iter_batches(batch_size=2**20):
        writer.write_batch(batch)
`;

/** The columns that Q1 and Q6 read. */
const NULLABLE = ['l_quantity', 'l_extendedprice', 'l_discount', 'l_tax', 'l_returnflag', 'l_linestatus', 'l_shipdate'];
const ONE_NULL_IN = 10;

/** The path of pyarrow's copy of `lineitem`, or nothing if it is yet to be made and no Python is named. */
export async function writtenByPyarrow(lineitem: string): Promise<string | undefined> {
  const path = join(dirname(lineitem), 'lineitem-pyarrow.parquet');
  if (existsSync(path)) return path;
  const python = process.env.SPILLWAY_TEST_PYTHON;
  if (!python) return undefined;
  await writeAtomically(path, (draft) => promisify(execFile)(python, ['-c', PYARROW_COPY, lineitem, draft]));
  return path;
}

/** The path of a `lineitem` with scattered nulls, in other rows for each column. */
export function withNulls(lineitem: string): Promise<string> {
  const columns = NULLABLE.map((name) => {
    const draw = `hash(concat_ws(' ', l_orderkey, l_linenumber, ${sqlText(name)})) % ${ONE_NULL_IN}`;
    return `CASE WHEN ${draw} > 0 THEN ${name} END AS ${name}`;
  });
  return rewritten(lineitem, {
    name: 'lineitem-nulls',
    query: `SELECT * REPLACE (${columns.join(', ')}) FROM source`,
    options: 'COMPRESSION snappy',
  });
}
