import type { Transform } from 'node:stream';
import zlib from 'node:zlib';
import { KIB } from '../../memory/sizes.js';
import type { CompressedBytes, Decoding } from './stored.js';

/** Each piece costs a trip to the thread pool, and one of this size still stays in the cache. */
const PIECE = 128 * KIB;

type NodeStream = Transform & zlib.Zlib;

/** What a synchronous call gives with `info`, which Node's types leave out. */
interface Decoded {
  readonly buffer: Buffer;
  readonly engine: zlib.Zlib;
}

/** Its zstd stops at the end of a frame, and `bytesWritten` then tells where the next one starts. */
export interface NodeCodec {
  whole(input: Uint8Array, options: { chunkSize: number; maxOutputLength: number; info: true }): unknown;
  stream(options: { chunkSize: number; readableHighWaterMark?: number }): NodeStream;
}

const { zstdDecompressSync, createZstdDecompress } = zlib as {
  zstdDecompressSync?: NodeCodec['whole'];
  createZstdDecompress?: (options: object) => NodeStream;
};

/** Node refuses a window over 128 MiB, unless this parameter, ZSTD_d_windowLogMax, allows up to 1 GiB. */
const LARGE_WINDOWS = { params: { 100: 30 } };

export const NODE_GZIP: NodeCodec = { whole: zlib.gunzipSync, stream: zlib.createGunzip };
export const NODE_BROTLI: NodeCodec = { whole: zlib.brotliDecompressSync, stream: zlib.createBrotliDecompress };
/** Node 20 has none. */
export const NODE_ZSTD: NodeCodec | undefined = zstdDecompressSync && {
  whole: zstdDecompressSync,
  stream: createZstdDecompress!,
};

/** For a caller that has checked the frame's window against its budget. */
export const NODE_ZSTD_OF_ANY_WINDOW: NodeCodec | undefined = NODE_ZSTD && {
  whole: NODE_ZSTD.whole,
  stream: (options) => createZstdDecompress!({ ...options, ...LARGE_WINDOWS }),
};

/** One blocking call, which throws if there are over `most` bytes of output. */
export function decodeAtOnce(
  { whole }: NodeCodec,
  input: Uint8Array,
  expected: number,
  most: number,
): { output: Buffer; consumed: number } {
  // One spare byte lets it all arrive in a single buffer.
  const chunkSize = Math.max(expected + 1, zlib.constants.Z_MIN_CHUNK);
  const { buffer, engine } = whole(input, { chunkSize, maxOutputLength: most, info: true }) as Decoded;
  return { output: buffer, consumed: engine.bytesWritten };
}

/** Decompresses what should be `size` bytes. With `whole`, that much is allocated at once. */
export function decodeWithNode(codec: NodeCodec, stored: CompressedBytes, size: number, whole: boolean): Decoding {
  return whole ? { pieces: decodeWhole(codec, stored, size) } : streamFrames(codec, stored, size);
}

async function* decodeWhole(codec: NodeCodec, stored: CompressedBytes, size: number): AsyncGenerator<Uint8Array> {
  let [expected, left] = [size, size];
  do {
    const { address, length } = await stored.peek();
    const { output, consumed } = decodeAtOnce(codec, stored.heap.bytes(address, length), expected, left + 1);
    yield output;
    stored.consume(consumed || length);
    left -= output.length;
    expected = zlib.constants.Z_DEFAULT_CHUNK; // Further frames are rare, and may be tiny.
  } while (left > 0 && stored.remaining > 0);
}

/** Input is read only while output is awaited, so that no read of the file is in flight when it is closed. */
async function* decodeInPieces(stream: Transform, stored: CompressedBytes): AsyncGenerator<Uint8Array> {
  const output: AsyncIterator<Buffer> = stream[Symbol.asyncIterator]();
  let written: Promise<undefined> = Promise.resolve(undefined);
  for (let next = output.next(); ; ) {
    next.catch(() => {}); // It is awaited below, but perhaps only after a read.
    const result = await (stream.writableEnded ? next : Promise.race([next, written]));
    if (result?.done) return;
    if (result) {
      yield result.value;
      next = output.next();
    } else if (stored.remaining === 0) stream.end();
    else {
      const piece = await stored.take(PIECE);
      written = new Promise((resolve) => stream.write(piece, () => resolve(undefined)));
    }
  }
}

function streamFrames(node: NodeCodec, stored: CompressedBytes, size: number): Decoding {
  let stream: NodeStream | undefined;
  async function* pieces(): AsyncGenerator<Uint8Array> {
    for (let left = size; left > 0 && stored.remaining > 0; ) {
      const before = stored.remaining;
      stream?.destroy();
      stream = node.stream({ chunkSize: PIECE });
      for await (const piece of decodeInPieces(stream, stored)) {
        left -= piece.length;
        yield piece;
      }
      if (stream.bytesWritten === 0) return;
      stored.consume(stream.bytesWritten - (before - stored.remaining));
    }
  }
  return { pieces: pieces(), close: () => stream?.destroy() };
}
