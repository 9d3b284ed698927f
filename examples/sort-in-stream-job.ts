import { createWriteStream } from 'node:fs';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { stringify } from 'csv-stringify';
import type { RunOptions } from 'spillway';
import { fromRows, toRows, transform } from 'spillway/ops';

/** A job that saves a stream of objects as CSV. Three added stages sort them, on disk if they do not fit in memory. */
export async function archiveEvents(
  events: Readable,
  destination: string,
  options: RunOptions = { memory: '64MiB' },
): Promise<void> {
  await pipeline(
    events,

    fromRows(),
    transform((rows) => rows.sort('user', 'time'), options),
    toRows(),

    stringify({ header: true }),
    createWriteStream(destination),
  );
}
