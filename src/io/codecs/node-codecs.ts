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
  stream(options: { chunkSize: number }): NodeStream;
}

const { zstdDecompressSync, createZstdDecompress } = zlib as {
  zstdDecompressSync?: NodeCodec['whole'];
  createZstdDecompress?: NodeCodec['stream'];
};

export const NODE_GZIP: NodeCodec = { whole: zlib.gunzipSync, stream: zlib.createGunzip };
export const NODE_BROTLI: NodeCodec = { whole: zlib.brotliDecompressSync, stream: zlib.createBrotliDecompress };
/** Node 20 has none. */
export const NODE_ZSTD: NodeCodec | undefined = zstdDecompressSync && {
  whole: zstdDecompressSync,
  stream: createZstdDecompress!,
};

/** Decompresses what should be `size` bytes. With `whole`, that much is allocated at once. */
export function decodeWithNode(codec: NodeCodec, stored: CompressedBytes, size: number, whole: boolean): Decoding {
  return whole ? { pieces: decodeWhole(codec, stored, size) } : streamFrames(codec, stored, size);
}

async function* decodeWhole({ whole }: NodeCodec, stored: CompressedBytes, size: number): AsyncGenerator<Uint8Array> {
  // One spare byte lets it all arrive in a single buffer. Further frames are rare, and may be tiny.
  let chunkSize = Math.max(size + 1, zlib.constants.Z_MIN_CHUNK);
  let left = size;
  do {
    const { address, length } = await stored.peek();
    const options = { chunkSize, maxOutputLength: left + 1, info: true } as const;
    const { buffer, engine } = whole(stored.heap.bytes(address, length), options) as Decoded;
    yield buffer;
    stored.consume(engine.bytesWritten || length);
    left -= buffer.length;
    chunkSize = zlib.constants.Z_DEFAULT_CHUNK;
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
