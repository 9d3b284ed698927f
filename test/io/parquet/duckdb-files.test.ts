import { deepStrictEqual } from 'node:assert';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, it } from 'vitest';
import { openDuckDB } from '../../../bench/duckdb.js';
import { scanParquet } from '../../../src/index.js';
import { SETTINGS } from '../../support/settings.js';

const folder = await mkdtemp(join(tmpdir(), 'spillway-'));
const duck = await openDuckDB();
afterAll(() => {
  duck.close();
  return rm(folder, { recursive: true });
});

const ROWS = 15_000;
const DAY = 86_400_000;
const decimalText = (unscaled, scale) => {
  const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, '0');
  return `${unscaled < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
};

/** Each column in SQL and in JavaScript, as a function of the row number. */
const COLUMNS = {
  flag: ['i % 3 = 0', (i) => i % 3 === 0],
  tiny: ['(i % 256 - 128)::TINYINT', (i) => (i % 256) - 128],
  wide: ['(4294967295 - i)::UINTEGER', (i) => 4_294_967_295 - i],
  huge: ['(18446744073709551615 - i)::UBIGINT', (i) => 2n ** 64n - 1n - BigInt(i)],
  big: ['(i - 15000) * 1000000007', (i) => BigInt(i - 15_000) * 1_000_000_007n],
  single: ['(i / 4)::FLOAT', (i) => i / 4],
  double: ['i / 7', (i) => i / 7],
  cents: ['((i - 500) * 0.01)::DECIMAL(9,2)', (i) => decimalText(BigInt(i - 500), 2)],
  money: ['((500 - i) * 0.0001)::DECIMAL(18,4)', (i) => decimalText(BigInt(500 - i), 4)],
  vast: [
    '((i - 500)::HUGEINT * 10000000000000000000000001 * 0.001)::DECIMAL(38,3)',
    (i) => decimalText(BigInt(i - 500) * (10n ** 25n + 1n), 3),
  ],
  label: ["'é' || (i % 300)", (i) => `é${i % 300}`],
  text: ["repeat('ab', i % 40) || i", (i) => 'ab'.repeat(i % 40) + i],
  bytes: ['encode(i::VARCHAR)', (i) => new TextEncoder().encode(String(i))],
  day: ["DATE '1970-01-01' + (i - 9000)::INT", (i) => new Date((i - 9000) * DAY)],
  tags: ['range(i % 4)::INT[]', (i) => [0, 1, 2].slice(0, i % 4)],
  pair: ['{ a: i::INT, b: [{ c: i::VARCHAR }, NULL] }', (i) => ({ a: i, b: [{ c: String(i) }, null] })],
  moment: ['epoch_ms((i - 9000) * 1001)', (i) => new Date((i - 9000) * 1001)],
};

const everySeventhNull = Object.entries(COLUMNS).map(
  ([name, [sql]]) => `CASE WHEN i % 7 <> 3 THEN ${sql} END AS "${name}"`,
);
const expected = Array.from({ length: ROWS }, (_, i) =>
  Object.fromEntries(Object.entries(COLUMNS).map(([name, [, value]]) => [name, i % 7 === 3 ? null : value(i)])),
);

it.each([
  'COMPRESSION uncompressed, PARQUET_VERSION V2',
  'COMPRESSION snappy',
  'COMPRESSION gzip',
  'COMPRESSION zstd',
  'COMPRESSION brotli, PARQUET_VERSION V2',
  'COMPRESSION lz4_raw',
])('reads what DuckDB writes with %s', async (options) => {
  const path = join(folder, `${options}.parquet`);
  await duck.connection.run(
    `COPY (SELECT ${everySeventhNull} FROM range(${ROWS}) t(i)) TO '${path}' (ROW_GROUP_SIZE 12288, ${options})`,
  );
  deepStrictEqual(await scanParquet(path).toArray(SETTINGS['workers only']), expected);
});
