import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { it } from 'vitest';
import { NUMBERED } from '../support/numbered-files.js';
import { FILE_ROWS, isFooter, LOCATION, refuseAmongStalls, stall, startBucket } from './run/stalling-bucket.js';

const CHILD = fileURLToPath(new URL('exit-child.mjs', import.meta.url));

it.concurrent.for([
  ['break', 'ended'],
  ['limit', 'ended'],
  ['abort', 'aborted'],
  ['idle abort', 'ended'],
  ['consumer', 'thrown'],
  ['onProgress', 'thrown'],
  ['read', 'ACCESS_DENIED'],
  ['dropped', 'ended'],
])('the process exits by itself after: %s', async ([ending, outcome], { expect, signal, onTestFinished }) => {
  const s3 = await startBucket(12);
  onTestFinished(() => s3.close());
  if (ending === 'read') refuseAmongStalls(s3, isFooter, () => false);
  const stalled = ending === 'read' || ending === 'dropped' ? undefined : stall(s3);
  const job = { ending, location: LOCATION, s3: s3.clientConfig, schema: NUMBERED, limit: FILE_ROWS - 2 };

  const exited = promisify(execFile)(process.execPath, [CHILD, JSON.stringify(job)], { signal });
  await Promise.race([stalled, exited]);
  exited.child.stdin!.end();

  expect(await exited).toEqual({ stdout: `${outcome} 0\n`, stderr: '' });
});
