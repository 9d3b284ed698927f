// Tables that Spark, Databricks, Flink and Athena wrote. SPILLWAY_TEST_TABLES names a folder that has them under `delta`
// and `iceberg`, each with its rows beside it in `NAME.expected.parquet`.
import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { LoopbackS3 } from '../../examples/support/loopback-s3.js';
import { col, scanDelta, scanIceberg, scanParquet } from '../../src/index.js';
import { canonical } from '../io/lakehouse/rows.js';
import { SETTINGS } from '../support/settings.js';

const root = process.env.SPILLWAY_TEST_TABLES;
const namesIn = (format) => (root ? readdirSync(join(root, format)).filter((name) => !name.endsWith('.parquet')) : []);
const TABLES = ['delta', 'iceberg'].flatMap((format) => namesIn(format).map((name) => [format, name]));

/** The README has a row for each Iceberg table, which ends in its metadata file, its hint and its original location. */
function icebergFacts(name) {
  const row = readFileSync(join(root, 'README.md'), 'utf8')
    .split('\n')
    .find((line) => line.startsWith(`| ${name} |`));
  const [file, , from] = row
    .split('|')
    .slice(-4, -1)
    .map((cell) => cell.trim().replaceAll('`', ''));
  return { file, from };
}

describe.skipIf(!root)("other writers' tables", () => {
  let server: LoopbackS3;
  beforeAll(async () => {
    server = await LoopbackS3.start();
    for (const entry of readdirSync(root, { recursive: true, withFileTypes: true }).filter((each) => each.isFile())) {
      const path = join(entry.parentPath, entry.name);
      server.put('tables', relative(root, path), readFileSync(path));
    }
  });
  afterAll(() => server.close());

  function open(base, format, name, byFolder = false) {
    const [folder, s3] = [`${base}/${format}/${name}`, server.clientConfig];
    if (format === 'delta') return scanDelta(folder, { s3 });
    const { file, from } = icebergFacts(name);
    return scanIceberg(byFolder ? folder : `${folder}/metadata/${file}`, { s3, relocate: { from, to: folder } });
  }

  it('are all there', () => expect(TABLES.length).toBeGreaterThanOrEqual(62));

  it.each(TABLES)(
    '%s %s has its rows, from disk and from S3, and skips none that a filter wants',
    async (format, name) => {
      const expected = scanParquet(join(root, format, `${name}.expected.parquet`));
      const rows = await expected.toArray();
      const table = open(root, format, name);
      expect(canonical(await table.toArray())).toEqual(canonical(rows));
      const remote = open('s3://tables', format, name, true);
      expect(canonical(await remote.toArray(SETTINGS['workers only']))).toEqual(canonical(rows));
      expect(await table.count()).toBe(rows.length);

      const [row] = await table.limit(1).toArray();
      const isPlain = (value) => value instanceof Date || (value !== null && typeof value !== 'object');
      for (const [column, value] of Object.entries(row ?? {}).filter(([, value]) => isPlain(value))) {
        const matches = rows.filter((each) => canonical([each[column]])[0] === canonical([value])[0]);
        expect(await table.filter(col(column).eq(value)).count(), column).toBe(matches.length);
      }
    },
  );
});
