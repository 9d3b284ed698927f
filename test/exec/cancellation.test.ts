import { setImmediate } from 'node:timers/promises';
import { S3Client } from '@aws-sdk/client-s3';
import type { RecordBatch } from 'apache-arrow';
import { afterEach, beforeEach, describe, expect, it } from 'vitest';
import type { LoopbackS3, S3Request } from '../../examples/support/loopback-s3.js';
import { MemoryBudget, type ReadOptions, type RunOptions, scanParquet } from '../../src/index.js';
import { NUMBERED } from '../support/numbered-files.js';
import { SETTINGS } from '../support/settings.js';
import {
  FILE_ROWS,
  isFooter,
  isLaterFile,
  LOCATION,
  refuseAmongStalls,
  stall,
  startBucket,
} from './run/stalling-bucket.js';

const reason = new Error('enough');
let s3: LoopbackS3;
let client: S3Client;
let memory: MemoryBudget;

// The client is the caller's, so that it is the run that must end its requests, and not the client's destruction.
const numbers = (read: ReadOptions = {}) => scanParquet(LOCATION, { schema: NUMBERED, s3: client, read });

beforeEach(async () => {
  s3 = await startBucket(4);
  client = new S3Client(s3.clientConfig);
  memory = new MemoryBudget('128MiB');
});

afterEach(async () => {
  expect(memory.used).toBe(0);
  await s3.until(() => s3.inFlight === 0);
  client.destroy();
  await s3.close();
});

describe.each(['one thread', 'workers only'] as const)('on %s', (setting) => {
  const options = (more: RunOptions = {}): RunOptions => ({ ...SETTINGS[setting], memory, ...more });

  describe.each([
    ['footers', isLaterFile],
    ['data', (request: S3Request) => isLaterFile(request) && !isFooter(request)],
  ])('with reads of %s in flight, which end along with the budget', (_, chosen) => {
    let stalled: Promise<void>;
    beforeEach(() => {
      stalled = stall(s3, chosen);
    });

    async function firstBatch(batches: AsyncIterable<RecordBatch>): Promise<AsyncIterator<RecordBatch>> {
      const iterator = batches[Symbol.asyncIterator]();
      await iterator.next();
      await stalled;
      return iterator;
    }

    it('break', async () => {
      for await (const { id } of numbers().rows(options())) {
        await stalled;
        expect([id, memory.used > 0, s3.inFlight > 0]).toEqual([0, true, true]);
        break;
      }
    });

    it('limit', async () => {
      // Under a filter the scan cannot tell where the limit will be reached, so it reads on.
      const limited = numbers()
        .filter((c) => c.id.gt(0))
        .limit(FILE_ROWS - 2);
      let rows = 0;
      for await (const batch of limited.batches(options())) {
        rows += batch.numRows;
        if (rows === FILE_ROWS - 2) await stalled;
      }
      expect(rows).toBe(FILE_ROWS - 2);
    });

    it('a consumer that throws', async () => {
      async function consume(): Promise<void> {
        for await (const _ of numbers().batches(options())) await stalled.then(() => Promise.reject(reason));
      }
      await expect(consume()).rejects.toBe(reason);
    });

    it('an abort while the consumer waits', async () => {
      const controller = new AbortController();
      const sorted = numbers()
        .sort('half')
        .toArray(options({ signal: controller.signal }));
      await stalled;
      controller.abort(reason);
      await expect(sorted).rejects.toBe(reason);
    });

    it('an abort while the consumer is not pulling', async () => {
      const controller = new AbortController();
      const iterator = await firstBatch(numbers().batches(options({ signal: controller.signal })));
      controller.abort(reason);
      await s3.until(() => s3.inFlight === 0);
      while (memory.used > 0) await setImmediate();
      await expect(iterator.next()).rejects.toBe(reason);
    });

    it('an onProgress that throws while the consumer is not pulling', async () => {
      let failing = false;
      const onProgress = () => {
        if (failing) throw reason;
      };
      const iterator = await firstBatch(numbers().batches(options({ onProgress })));
      failing = true;
      while (memory.used > 0) await setImmediate();
      await expect(iterator.next()).rejects.toBe(reason);
    });
  });

  it('an onProgress that rejects fails a run that is waiting', async () => {
    const stalled = stall(s3);
    const onProgress = () => stalled.then(() => Promise.reject(reason));
    await expect(numbers().count(options({ onProgress }))).rejects.toBe(reason);
  });

  it('an abort before the start sends no request', async () => {
    await expect(numbers().toArray(options({ signal: AbortSignal.abort(reason) }))).rejects.toBe(reason);
    expect([s3.log, memory.peak]).toEqual([[], 0]);
  });

  it('an abort ends a listing', async () => {
    const controller = new AbortController();
    s3.fault = () => {
      controller.abort(reason);
      return { type: 'stall' };
    };
    await expect(numbers().schema(options({ signal: controller.signal }))).rejects.toBe(reason);
  });

  describe('a failing read is reported in its turn, without waiting for reads that hang', () => {
    const isFirstChunk = ({ range }: S3Request) => range!.startsWith('bytes=4-');

    async function expectRefusal(batches: AsyncIterable<RecordBatch>, rowsBefore = FILE_ROWS): Promise<void> {
      let rows = 0;
      async function consume(): Promise<void> {
        for await (const batch of batches) rows += batch.numRows;
      }
      await expect(consume()).rejects.toMatchObject({
        code: 'ACCESS_DENIED',
        message: expect.stringContaining('numbers/001'),
        cause: { $metadata: { httpStatusCode: 403 } },
      });
      expect(rows).toBe(rowsBefore);
    }

    it('a footer', async () => {
      refuseAmongStalls(s3, isFooter, () => false);
      await expectRefusal(numbers().batches(options()));
    });

    it('a footer that is needed for the schema', async () => {
      refuseAmongStalls(s3, isFooter, () => false);
      await expectRefusal(scanParquet(LOCATION, { s3: client }).batches(options()), 0);
    });

    it('one part of a range, with a later footer hanging too', async () => {
      refuseAmongStalls(s3, isFirstChunk, (request) => isFooter(request) && request.key.endsWith('/001'));
      await expectRefusal(numbers({ targetSize: '256KiB' }).batches(options()));
    });

    it('a window of one column', async () => {
      memory = new MemoryBudget('2.5MiB');
      refuseAmongStalls(s3, isFirstChunk);
      await expectRefusal(numbers().batches(options()));
    });
  });
});
