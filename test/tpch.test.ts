import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { openDuckDB } from '../bench/duckdb.js';
import { checkAnswer } from '../bench/harness/answer.js';
import { answerOf } from '../bench/jobs/duckdb.js';
import { tpchTables } from '../bench/tpch/generate.js';
import { parametersAt, QUERIES, scanTables, TABLE_NAMES, viewsOver } from '../bench/tpch/queries/index.js';
import { tuned } from './support/settings.js';

const directory = await mkdtemp(join(tmpdir(), 'spillway-'));
afterAll(() => rm(directory, { recursive: true }));

/** A folder of the eight tables at scale 0.01, as the TPC's own generator makes them. */
const official = process.env.SPILLWAY_TEST_TPCH;
const DATA = [
  { name: 'generated data', scale: 0.03, paths: () => tpchTables(TABLE_NAMES, { scale: 0.03, directory }) },
];
if (official) {
  const paths = async () => Object.fromEntries(TABLE_NAMES.map((name) => [name, join(official, `${name}.parquet`)]));
  DATA.push({ name: "the TPC's data", scale: 0.01, paths });
}

describe.each(DATA)('on $name', ({ scale, paths: makePaths }) => {
  const parameters = parametersAt(scale);
  const spilled = new Set();
  let paths;
  let duck;

  beforeAll(async () => {
    paths = await makePaths();
    duck = await openDuckDB();
    await duck.connection.run(viewsOver(paths));
    return duck.close;
  });

  it.each(QUERIES.map((query, position) => [position + 1, query]))(
    "Q%i gives DuckDB's answer",
    async (number, query) => {
      const expected = await answerOf(duck.connection, query.sql(parameters));
      const pipeline = query.pipeline(scanTables(paths), parameters);
      checkAnswer('a large budget', await pipeline.toArray(), expected);
      checkAnswer(
        'a plan that has been through JSON',
        await pipeline.toArray(tuned({}, { throughJson: true })),
        expected,
      );
      const onProgress = ({ spilledBytes }) => spilledBytes > 0 && spilled.add(number);
      const tight = tuned({ threads: 2, memory: '24MiB', onProgress }, { allowance: 32_768, forceWorkers: true });
      checkAnswer('a budget that forces spills', await pipeline.toArray(tight), expected);
    },
  );

  it('has spilled in most of the queries', () => {
    expect(spilled.size).toBeGreaterThanOrEqual(15);
  });
});
