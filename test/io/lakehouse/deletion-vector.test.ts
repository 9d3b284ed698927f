import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { deletionVector } from '../../../bench/tables/roaring.js';
import { selectBits } from '../../../src/compute/column/bitmap.js';
import { SpillwayError } from '../../../src/index.js';
import { decodeVector } from '../../../src/io/lakehouse/deletion-vector.js';
import { testArena } from '../../support/arena.js';
import { upTo } from './tables.js';

const ROWS = 5 * 2 ** 16 + 11;
/** An array, bits, runs, nothing, an array at both ends, and a last container that is short. */
const DELETED = [
  ...[0, 7, 65535],
  ...upTo(9000).map((row) => 2 ** 16 + 3 * row),
  ...upTo(2 ** 17 + 5000, 2 ** 17 + 3),
  ...[4 * 2 ** 16, 5 * 2 ** 16 - 1],
  ...upTo(ROWS, 5 * 2 ** 16),
];

describe('a deletion vector', () => {
  async function decoded(bytes, count, rows = ROWS) {
    const arena = testArena();
    const bitmap = await decodeVector(
      arena.account,
      { address: arena.copyOf(bytes), length: bytes.length },
      count,
      rows,
    );
    const selection = selectBits(arena, bitmap, rows);
    arena.account.allocator.release(bitmap);
    const result = [...arena.heap.view(Uint32Array, selection.rows, selection.count)];
    arena.reset();
    return result;
  }

  it.each([
    ['every kind of container', DELETED, true],
    ['no runs', DELETED, false],
    ['runs without offsets', upTo(70_000, 10), true],
    ['no row', [], true],
  ])('with %s gives its rows', async (_, rows, withRuns) => {
    expect(await decoded(deletionVector(rows, withRuns), rows.length)).toEqual(rows);
  });

  it('is refused if it does not suit its file or its log', async () => {
    await expect(decoded(deletionVector(DELETED), DELETED.length, ROWS - 1)).rejects.toThrow(/beyond the file's/);
    await expect(decoded(deletionVector([1, 2]), 3)).rejects.toThrow(/deletes 2 rows, but the table's log says 3/);
  });

  it('gives rows or an error whatever is changed or cut', async () => {
    const whole = deletionVector(DELETED);
    const changes = fc.tuple(
      fc.oneof(fc.nat(80), fc.nat(whole.length - 1)),
      fc.integer({ min: 1, max: 255 }),
      fc.boolean(),
    );
    let failures = 0;
    for (const [at, bits, cuts] of fc.sample(changes, { seed: 1, numRuns: 300 })) {
      const bytes = Buffer.from(whole.subarray(0, cuts ? at : undefined));
      if (!cuts) bytes[at] ^= bits;
      const outcome = await decoded(bytes, DELETED.length).catch((error) => error);
      if (outcome instanceof SpillwayError) failures++;
      else expect(outcome).toHaveLength(DELETED.length);
    }
    expect(failures).toBeGreaterThan(200);
  });
});
