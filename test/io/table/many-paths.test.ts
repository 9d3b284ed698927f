import { afterEach, expect, it, vi } from 'vitest';
import { Engine } from '../../../src/exec/run/engine.js';
import { col } from '../../../src/index.js';
import { pruneBeforeBinding } from '../../../src/io/table/file-pruning.js';
import { PathColumns } from '../../../src/io/table/path-columns.js';
import { Account } from '../../../src/memory/account.js';
import { sequence } from '../../support/numbered-files.js';
import { withTurns } from '../../support/turns.js';

afterEach(() => void vi.restoreAllMocks());

it('the event loop turns while many paths are read for their keys, and filtered', async () => {
  // Every look at the clock ends a time slice.
  let now = performance.now();
  vi.spyOn(performance, 'now').mockImplementation(() => (now += 10));
  const files = sequence(2000).map((at) => ({
    name: `s3://b/k=${at % 1000}/${at}`,
    folders: [`k=${at % 1000}`],
    remote: true,
  }));
  const options = { schema: undefined, partitions: [], fileColumn: undefined };
  const [{ constants }, whileReading] = await withTurns(() => PathColumns.of(files, options));
  expect(whileReading).toBeGreaterThan(2);

  const account = Account.open(Engine.current().allocator, 1_000_000);
  const filters = [col('k').eq(7).node];
  const [kept, whileFiltering] = await withTurns(() => pruneBeforeBinding(account, files.length, constants, filters));
  account.close();
  expect(kept).toEqual([7, 1007]);
  expect(whileFiltering).toBeGreaterThan(2);
});
