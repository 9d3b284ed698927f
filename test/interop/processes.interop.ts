import { cpSync } from 'node:fs';
import { afterAll, describe, expect, it } from 'vitest';
import { scanDelta } from '../../src/index.js';
import { newFolders, numbersIn, tableSite, upTo } from '../io/lakehouse/tables.js';
import { backends } from '../support/stores.js';
import { beside, run } from './peers.js';

const startWriter = (request) => run(process.execPath, [beside('writer.mjs'), JSON.stringify(request)]);
const newFolder = newFolders();

describe.each(backends.filter(({ hasFolders }) => hasFolders))('eight processes on $name', (backend) => {
  afterAll(() => backend.close());

  it('lose and repeat no row of their appends to one Delta table', async () => {
    await backend.put('other', Uint8Array.of(0));
    const table = backend.location('table');
    const options = { ...backend.options, mode: 'append' };
    const writesOf = (writer) => upTo(6).map((write) => upTo(10).map((row) => 60 * writer + 10 * write + row));
    await Promise.all(upTo(8).map((writer) => startWriter({ table, options, writes: writesOf(writer) })));
    expect(await numbersIn(scanDelta(table, backend.options))).toEqual(upTo(480));
    expect(await scanDelta(table, { ...backend.options, version: 23 }).count()).toBe(240);
  });
});

describe('a writer that is killed at any point', () => {
  const [OLD, NEW] = [upTo(3), upTo(6, 3)];
  const OVERWRITE = { mode: 'overwrite', partitionBy: 'part' };
  const wasKilled = (writing) =>
    writing.then(
      () => false,
      (error) => (error.signal === 'SIGKILL' ? true : Promise.reject(error)),
    );

  /** `attempt` kills a write at a point, and gives the table's ids then, or nothing if the write ended before it. */
  async function expectAllOrNothing(attempt) {
    const outcomes = [];
    for (let ids = await attempt(0); ids; ids = await attempt(outcomes.length)) outcomes.push(ids);
    const committed = outcomes.findIndex((ids) => ids[0] === NEW[0]);
    expect(committed).toBeGreaterThan(4);
    expect(outcomes).toEqual(outcomes.map((_, point) => (point < committed ? OLD : NEW)));
  }

  it('leaves a Delta table on disk as it was or wholly committed, and ready for the next write', async () => {
    const original = newFolder();
    // The write that is killed is the tenth after the first, so it also makes a checkpoint.
    await startWriter({ table: original, options: OVERWRITE, writes: upTo(10).map(() => OLD) });
    await expectAllOrNothing(async (dieAt) => {
      const table = newFolder();
      cpSync(original, table, { recursive: true });
      if (!(await wasKilled(startWriter({ table, options: OVERWRITE, writes: [NEW], dieAt })))) return undefined;
      const ids = await numbersIn(scanDelta(table));
      await scanDelta(table).writeDelta(table, { mode: 'append' });
      expect(await scanDelta(table).count()).toBe(6);
      return ids;
    });
  });

  describe.each(['delta', 'iceberg'])('of a %s table on S3', (format) => {
    const site = tableSite(format, 'S3');

    it('leaves it as it was or wholly committed', async () => {
      await expectAllOrNothing(async (point) => {
        const { folder, scan, options } = site.table();
        const catalog = { uri: site.catalog.uri };
        const table = format === 'delta' ? { table: folder } : { table: `shop.${folder.split('/').at(-1)}`, catalog };
        const request = { ...table, options: { ...options, ...OVERWRITE } };
        await startWriter({ ...request, writes: [OLD] });
        // A server still handles the request at which the writer dies.
        const writing = startWriter({ ...request, writes: [NEW] });
        let requests = 0;
        site.s3.fault = site.catalog.before = () => void (requests++ === point && writing.child.kill('SIGKILL'));
        const killed = await wasKilled(writing);
        site.s3.fault = site.catalog.before = undefined;
        return killed ? numbersIn(scan()) : undefined;
      });
    });
  });
});
