import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { DeltaLogWriter } from '../../../bench/tables/delta-log.js';
import { IcebergWriter, numbered } from '../../../bench/tables/iceberg-metadata.js';
import { col, fromRows, range, SpillwayError, scanDelta, scanIceberg } from '../../../src/index.js';
import { readAvro } from '../../../src/io/avro/read.js';
import { writeAvro } from '../../../src/io/avro/write.js';
import { filesBelow, newFolders } from './tables.js';

const RUNS = Number(process.env.ORACLE_CASES ?? 120);
const SEED = Number(process.env.ORACLE_SEED ?? 1);
const STRANGE = [null, -1, 0, 1e300, 0.5, '', 'x', 'constructor', '\0', true, [], {}, [null], { toString: 0 }];

/** The value with one of its parts replaced by what `make` gives for it. */
function withPart(value, choices, make) {
  const keys = typeof value === 'object' && value !== null && !Buffer.isBuffer(value) ? Object.keys(value) : [];
  if (keys.length === 0 || choices.length === 0) return make(value);
  const key = keys[choices[0] % keys.length];
  return Object.assign(Array.isArray(value) ? [...value] : { ...value }, {
    [key]: withPart(value[key], choices.slice(1), make),
  });
}

/** Changes that keep a file well formed reach the code behind its parser. */
async function damage(path, bytes, { at, bits, choices, strange, how }) {
  if (how === 'cut') return bytes.subarray(0, at % bytes.length);
  if (how === 'part' && path.endsWith('.json')) {
    const lines = bytes
      .toString()
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    const inText = (text) =>
      /^[[{]/.test(text) ? JSON.stringify(withPart(JSON.parse(text), choices.slice(3), () => strange)) : strange;
    return withPart(lines, choices, (old) => (typeof old === 'string' ? inText(old) : strange))
      .map((line) => JSON.stringify(line))
      .join('\n');
  }
  if (how === 'part' && path.endsWith('.avro')) {
    const { schema, blocks } = await readAvro([bytes]);
    const records = [];
    for await (const block of blocks) records.push(...block);
    const other = (old) =>
      ({ bigint: -BigInt(at) * 2n ** 40n, number: bits - 9, string: 'x' })[typeof old] ??
      (Buffer.isBuffer(old) ? Buffer.alloc(bits % 9, bits) : null);
    return buffer(writeAvro(schema, {}, withPart(records, choices, other))).catch(() => bytes);
  }
  return Buffer.from(bytes).fill(bytes[at % bytes.length] ^ bits, at % bytes.length, (at % bytes.length) + 1);
}

async function expectRowsOrErrors(paths, scan) {
  const changes = fc.record({
    path: fc.constantFrom(...paths),
    how: fc.constantFrom('part', 'part', 'part', 'byte', 'cut'),
    at: fc.nat(100_000),
    bits: fc.integer({ min: 1, max: 255 }),
    choices: fc.array(fc.nat(50), { minLength: 2, maxLength: 9, size: 'max' }),
    strange: fc.constantFrom(...STRANGE),
  });
  const outcomes = { rows: 0, errors: 0 };
  for (const change of fc.sample(changes, { seed: SEED, numRuns: RUNS, unbiased: true })) {
    const original = readFileSync(change.path);
    writeFileSync(change.path, await damage(change.path, original, change));
    const outcome = await scan()
      .filter(col('id').gte(1).and(col('part').neq(7)))
      .toArray()
      .catch((error) => error);
    writeFileSync(change.path, original);
    if (!Array.isArray(outcome) && !(outcome instanceof SpillwayError))
      throw new Error(JSON.stringify(change), { cause: outcome });
    outcomes[Array.isArray(outcome) ? 'rows' : 'errors']++;
  }
  expect(Math.min(outcomes.rows, outcomes.errors)).toBeGreaterThan(RUNS / 10);
}

describe('damaged metadata gives rows or a SpillwayError', () => {
  const newFolder = newFolders();

  it('in a Delta log, its checkpoint and its deletion vectors', async () => {
    const log = new DeltaLogWriter(newFolder());
    const setup = {
      partitionColumns: ['part'],
      features: ['deletionVectors'],
      configuration: { 'delta.checkpointInterval': '1' },
    };
    log.commit(DeltaLogWriter.setup({ id: 'long', part: 'integer' }, setup));
    await fromRows([{ id: 1, part: 1 }]).writeDelta(log.folder, { mode: 'append' });
    log.version++;
    await range(0, 100).writeParquet(join(log.folder, 'a.parquet'));
    const stats = JSON.stringify({
      numRecords: 100,
      minValues: { id: 0 },
      maxValues: { id: 99 },
      nullCount: { id: 0 },
    });
    const { add } = log.add('a.parquet', {
      partitionValues: { part: '2' },
      stats,
      deletionVector: log.storeVector([1, 5]),
    });
    log.commit([
      ...DeltaLogWriter.setup({ id: 'long', part: 'integer' }, setup),
      { add },
      { remove: { path: 'gone' } },
    ]);
    const commit = log.logFile(2);
    const others = filesBelow(log.folder).filter((path) => /checkpoint|\.bin$/.test(path));
    await expectRowsOrErrors([commit, commit, commit, ...others.sort()], () => scanDelta(log.folder));
  });

  it("in Iceberg's metadata, manifests and deletes", async () => {
    const spec = [
      { name: 'part', 'source-id': 2, 'field-id': 1000, transform: 'identity', avro: 'int' },
      { name: 'ids', 'source-id': 1, 'field-id': 1001, transform: 'truncate[1000]', avro: 'long' },
    ];
    const table = new IcebergWriter(newFolder(), numbered({ id: 'long', part: 'int' }), spec);
    const partition = { part: 2, ids: 0 };
    for (const name of ['a', 'b']) await range(0, 100).writeParquet(table.pathOf(`${name}.parquet`));
    await range(0, 3).writeParquet(table.pathOf('keys.parquet'));
    await fromRows([{ file_path: table.pathOf('b.parquet'), pos: 9n }]).writeParquet(table.pathOf('positions.parquet'));
    const bounds = (value) => [{ key: 1, value: Buffer.from(BigInt64Array.of(value).buffer) }];
    const data = ['a', 'b'].map((name) => ({
      file_path: `${name}.parquet`,
      partition,
      lower_bounds: bounds(0n),
      upper_bounds: bounds(99n),
    }));
    await table.commit({
      files: data,
      partitions: [2, 0].map((value) => ({
        contains_null: false,
        lower_bound: Buffer.of(value, 0, 0, 0),
        upper_bound: Buffer.of(value, 0, 0, 0),
      })),
    });
    const deletes = [
      table.storeVector('a.parquet', [4]),
      { file_path: 'positions.parquet', content: 1 },
      { file_path: 'keys.parquet', content: 2, equality_ids: [1] },
    ];
    await table.commit({ files: deletes.map((file) => ({ ...file, partition })) });
    expect(await scanIceberg(table.folder).count()).toBe(192);
    // With ids that a double holds, so that the changes can go through JSON.parse.
    const metadata = table.pathOf('metadata/v2.metadata.json');
    writeFileSync(metadata, readFileSync(metadata, 'utf8').replaceAll(':4611686018427387', ':'));
    const paths = filesBelow(table.folder).filter((path) => /m0\.avro$|906-0-.*\.avro$|\.puffin$|positions/.test(path));
    await expectRowsOrErrors([metadata, metadata, ...paths], () => scanIceberg(table.folder));
  });
});
