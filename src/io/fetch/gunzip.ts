import { createGunzip } from 'node:zlib';
import { quote, SpillwayError } from '../../errors/spillway-error.js';
import { KIB } from '../../memory/sizes.js';

const MAGIC = [0x1f, 0x8b];
const NO_BYTES: Uint8Array = new Uint8Array(0);

/** Each piece of output costs a trip to the thread pool, and zlib's default of 16 KiB makes too many. */
const OUTPUT_BYTES = 256 * KIB;

/** How many bytes each stored byte of the current file has given so far. */
export interface Inflation {
  ratio: number;
}

/** A file's bytes, inflated if they start as gzip does. Chunks are borrowed on both sides. */
export async function* gunzipped(
  name: string,
  chunks: AsyncGenerator<Uint8Array, void>,
  inflation: Inflation = { ratio: 1 },
): AsyncGenerator<Uint8Array> {
  inflation.ratio = 1;
  let head = NO_BYTES;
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
  yield* MAGIC.every((byte, index) => head[index] === byte) ? inflate(name, all(), inflation) : all();
}

/** zlib reads one member after another, but stops without an error at a zero byte, which may only be padding. */
async function* inflate(
  name: string,
  chunks: AsyncGenerator<Uint8Array>,
  inflation: Inflation,
): AsyncGenerator<Uint8Array> {
  try {
    for (let rest = await skipZeros(NO_BYTES, chunks); rest; rest = await skipZeros(rest, chunks)) {
      rest = yield* inflateMembers(name, rest, chunks, inflation);
    }
  } finally {
    chunks.return(undefined).catch(() => {}); // The source may be stuck, and the reading has its outcome.
  }
}

/** The next bytes from the first that is not zero, if there is one. The caller owns `first` and the result. */
async function skipZeros(first: Uint8Array, chunks: AsyncGenerator<Uint8Array>): Promise<Uint8Array | undefined> {
  for (let chunk: Uint8Array | undefined = first; chunk; chunk = (await chunks.next()).value) {
    const start = chunk.findIndex((byte) => byte !== 0);
    if (start >= 0) return chunk === first ? chunk.subarray(start) : Buffer.from(chunk.subarray(start));
  }
  return undefined;
}

/** Inflates members until a zero byte or the end follows one. Returns what is left of the chunk that it stopped in. */
async function* inflateMembers(
  name: string,
  first: Uint8Array,
  chunks: AsyncGenerator<Uint8Array>,
  inflation: Inflation,
): AsyncGenerator<Uint8Array, Uint8Array> {
  const inflater = createGunzip({ chunkSize: OUTPUT_BYTES });
  let [chunk, bytesGiven, bytesMade] = [first, 0, 0];
  let failure: { error: unknown } | undefined;
  async function feed(): Promise<void> {
    while (true) {
      bytesGiven += chunk.length;
      await new Promise((resolve) => inflater.write(chunk, resolve));
      if (inflater.destroyed || inflater.bytesWritten < bytesGiven) return;
      const next = await chunks.next();
      if (next.done) return void inflater.end();
      chunk = Buffer.from(next.value);
    }
  }
  feed().catch((error: unknown) => {
    failure = { error };
    inflater.destroy();
  });
  try {
    for await (const output of inflater) {
      bytesMade += output.length;
      inflation.ratio = (bytesMade + inflater.readableLength) / inflater.bytesWritten;
      yield output;
    }
  } catch (cause) {
    if (failure) throw failure.error;
    const message = `${quote(name)} is gzip that is damaged or cut short: ${(cause as Error).message}.`;
    throw new SpillwayError('CORRUPT_DATA', message, { cause });
  }
  return chunk.subarray(chunk.length - (bytesGiven - inflater.bytesWritten));
}
