import { beforeAll, describe, expect, it } from 'vitest';
import { checkAnswer } from '../../bench/harness/answer.js';
import { tpchTables } from '../../bench/tpch/generate.js';
import { parametersAt, QUERIES, scanTables, TABLE_NAMES } from '../../bench/tpch/queries/index.js';
import { col, when } from '../../src/index.js';
import { BROADCAST, onCluster, SKEW } from '../support/cluster.js';
import { temporaryFolder } from '../support/temporary-folder.js';

const scale = 0.01;
const directory = temporaryFolder();

/** Gives most rows the same key. */
const skewed = (key, by) => ({ [key]: when(col(by).cast('int64').mod(3).gt(0), 1).otherwise(col(key)) });
const SKEWED = { lineitem: skewed('l_partkey', 'l_quantity'), orders: skewed('o_custkey', 'o_orderkey') };

describe.each([
  { name: 'broadcasts', note: BROADCAST, sizes: { taskSize: '192KiB', broadcastSize: '1GiB' }, changes: {} },
  { name: 'shuffles and skew', note: SKEW, sizes: { taskSize: '40KiB', broadcastSize: 0 }, changes: SKEWED },
])('with $name', ({ note, sizes, changes }) => {
  const seen = new Set();
  let tables;

  beforeAll(async () => {
    const original = scanTables(await tpchTables(TABLE_NAMES, { scale, directory }));
    const paths = Object.fromEntries(
      TABLE_NAMES.map((name) => [name, `${directory}/${name}-${sizes.taskSize}.parquet`]),
    );
    // One task reads a whole row group.
    for (const [name, rows] of Object.entries(original))
      await (changes[name] ? rows.derive(changes[name]) : rows).writeParquet(paths[name], { rowGroupSize: 4000 });
    tables = scanTables(paths);
  });

  it.each(QUERIES.map((query, place) => [place + 1, query]))(
    'Q%i gives the answer of one machine',
    async (_, query) => {
      const pipeline = query.pipeline(tables, parametersAt(scale));
      const { rows, notes } = await onCluster(pipeline, sizes);
      checkAnswer('the cluster', await rows(), await pipeline.toArray());
      for (const each of notes) seen.add(each);
    },
  );

  it(`some stage ${note}`, () => expect(seen).toContain(note));
});
