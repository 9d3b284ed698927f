import type { Transform } from 'node:stream';
import zlib from 'node:zlib';
import { SpillwayError } from '../../../errors.js';
import type { Account } from '../../../memory/account.js';
import type { Heap } from '../../../memory/heap.js';
import { corrupt, unsupported } from '../faults.js';
import { Codec } from '../format.js';
import { type Inflater, PIECE } from '../page-stream.js';
import { BlockInflater } from './block-inflater.js';
import { decodeLegacyLz4 } from './legacy-lz4.js';
import type { StoredPage } from './stored-page.js';
import { zstdPieces } from './zstd.js';

type NodeStream = Transform & zlib.Zlib;

/** What a synchronous call gives with `info`, which Node's types leave out. */
interface Decoded {
  readonly buffer: Buffer;
  readonly engine: zlib.Zlib;
}

/** Its zstd stops at the end of a frame, and `bytesWritten` then tells where the next one starts. */
interface NodeCodec {
  whole(input: Uint8Array, options: { chunkSize: number; maxOutputLength: number; info: true }): unknown;
  stream(options: { chunkSize: number }): NodeStream;
}

const { zstdDecompressSync, createZstdDecompress } = zlib as {
  zstdDecompressSync?: NodeCodec['whole'];
  createZstdDecompress?: NodeCodec['stream'];
};

const NODE_CODECS: Partial<Record<Codec, NodeCodec>> = {
  [Codec.GZIP]: { whole: zlib.gunzipSync, stream: zlib.createGunzip },
  [Codec.BROTLI]: { whole: zlib.brotliDecompressSync, stream: zlib.createBrotliDecompress },
  [Codec.ZSTD]: zstdDecompressSync && { whole: zstdDecompressSync, stream: createZstdDecompress! },
};

/** Whether a page can be decompressed a piece at a time. */
export function canStream(codec: Codec): boolean {
  return codec !== Codec.LZ4;
}

/** An inflater over pieces in ordinary memory. */
function fromPieces(heap: Heap, pieces: AsyncIterator<Uint8Array>, close = (): void => {}): Inflater {
  let rest: Uint8Array = new Uint8Array();
  async function refill(): Promise<boolean> {
    while (rest.length === 0) {
      const next = await pieces.next();
      if (next.done) return false;
      rest = next.value;
    }
    return true;
  }
  return {
    history: 0,
    async inflate(_, out, room, last) {
      for (let made = 0; made < room; ) {
        if (!(await refill())) throw new RangeError('it gives too few bytes');
        const piece = rest.subarray(0, room - made);
        heap.write(out + made, piece);
        made += piece.length;
        rest = rest.subarray(piece.length);
      }
      if (last && (await refill())) throw new RangeError('it gives too many bytes');
      return room;
    },
    close,
  };
}

async function* decodeWhole({ whole }: NodeCodec, stored: StoredPage, size: number): AsyncGenerator<Uint8Array> {
  // One spare byte lets the whole page arrive in a single buffer. Further frames are rare, and may be tiny.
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

/** Input is read only while output is awaited, so that no read of the file is in flight when the page is closed. */
async function* decodeInPieces(stream: Transform, stored: StoredPage): AsyncGenerator<Uint8Array> {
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

function streamFrames(node: NodeCodec, stored: StoredPage, size: number): Inflater {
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
  return fromPieces(stored.heap, pieces(), () => stream?.destroy());
}

async function* storedPieces(stored: StoredPage): AsyncGenerator<Uint8Array> {
  while (stored.remaining > 0) {
    const { address, length } = await stored.peek(PIECE);
    stored.consume(length);
    yield stored.heap.bytes(address, length);
  }
}

function open(account: Account, codec: Codec, stored: StoredPage, size: number, whole: boolean): Inflater {
  const { heap } = account;
  const node = NODE_CODECS[codec];
  if (node && whole) return fromPieces(heap, decodeWhole(node, stored, size));
  if (node) return streamFrames(node, stored, size);
  if (codec === Codec.UNCOMPRESSED) return fromPieces(heap, storedPieces(stored));
  if (codec === Codec.SNAPPY || codec === Codec.LZ4_RAW) return new BlockInflater(account, codec, stored, size);
  if (codec === Codec.ZSTD) return fromPieces(heap, zstdPieces(stored, size));
  if (codec !== Codec.LZ4) throw unsupported(`${Codec[codec] ?? `codec ${codec}`} compression cannot be read`);
  return {
    history: 0,
    async inflate(_, out, room) {
      if (decodeLegacyLz4(account, await stored.peek(), out, room)) return room;
      throw new RangeError('it is malformed');
    },
    close() {},
  };
}

/** Decompresses a page to `size` bytes. With `whole`, they will be asked for all at once. */
export function inflaterOf(account: Account, codec: Codec, stored: StoredPage, size: number, whole: boolean): Inflater {
  const inflater = open(account, codec, stored, size, whole);
  return {
    history: inflater.history,
    inflate: (...piece) =>
      inflater.inflate(...piece).catch((cause: unknown) => {
        if (cause instanceof SpillwayError) throw cause;
        throw corrupt(`a page does not decompress with ${Codec[codec]} to its ${size} bytes`, { cause });
      }),
    close: () => inflater.close(),
  };
}
