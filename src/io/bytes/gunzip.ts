import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { quote, SpillwayError } from '../../errors.js';
import { KIB } from '../../memory/sizes.js';

const MAGIC = [0x1f, 0x8b];

/** Each piece of output costs a trip to the thread pool, and zlib's default of 16 KiB makes too many. */
const OUTPUT_BYTES = 256 * KIB;

/** A file's bytes, inflated if they start as gzip does. Chunks are borrowed on both sides. */
export async function* gunzipped(name: string, chunks: AsyncGenerator<Uint8Array, void>): AsyncGenerator<Uint8Array> {
  let head: Uint8Array = new Uint8Array(0);
  while (head.length < MAGIC.length) {
    const earlier = Uint8Array.from(head);
    const { value } = await chunks.next();
    head = value && earlier.length === 0 ? value : Buffer.concat(value ? [earlier, value] : [earlier]);
    if (!value) break;
  }
  async function* all(): AsyncGenerator<Uint8Array> {
    if (head.length > 0) yield head;
    yield* chunks;
  }
  yield* MAGIC.every((byte, index) => head[index] === byte) ? inflate(name, all()) : all();
}

async function* inflate(name: string, chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let failure: { error: unknown } | undefined;
  async function* copies(): AsyncGenerator<Uint8Array> {
    try {
      for await (const chunk of chunks) yield Buffer.from(chunk);
    } catch (error) {
      failure = { error };
    }
  }
  const inflater = createGunzip({ chunkSize: OUTPUT_BYTES });
  pipeline(copies(), inflater).catch(() => {}); // Reading the inflater meets the same failure.
  try {
    yield* inflater;
  } catch (cause) {
    const message = `${quote(name)} is gzip that is damaged or cut short: ${(cause as Error).message}.`;
    if (!failure) throw new SpillwayError('CORRUPT_DATA', message, { cause });
  }
  if (failure) throw failure.error;
}
