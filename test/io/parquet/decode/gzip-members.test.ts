import { gzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { scanParquet } from '../../../../src/index.js';
import { GZIP, int32s, leaf, oneColumn, TYPE } from '../../../support/parquet-builder.js';
import { expectFailure } from '../reading.js';

const [first, second, zeros] = [gzipSync(int32s(1)), gzipSync(int32s(2)), Buffer.alloc(3)];
const scan = (...parts: Buffer[]) => {
  const page = { count: 2, body: int32s(1, 2), stored: Buffer.concat(parts) };
  return scanParquet(oneColumn(leaf('x', TYPE.INT32), 2, [page], { codec: GZIP }));
};

it('a gzip page may have zeros after its last member', async () =>
  expect(await scan(first, second, zeros).toArray()).toEqual([{ x: 1 }, { x: 2 }]));

it.each([
  ['zeros between its members', [first, zeros, second]],
  ['other bytes after them', [first, second, Buffer.from('more')]],
  ['a member that is cut short', [first, second.subarray(0, -1)]],
])('a gzip page with %s is refused', (_, parts) => expectFailure(scan(...parts), 'CORRUPT_DATA', /GZIP/));
