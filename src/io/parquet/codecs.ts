import zlib from 'node:zlib';
import { SpillwayError } from '../../errors.js';
import type { Account } from '../../memory/account.js';
import type { Address } from '../../memory/heap.js';
import { KIB } from '../../memory/sizes.js';
import { corrupt, unsupported } from './faults.js';
import { Codec } from './format.js';
import { decodeZstd } from './zstd.js';

/** Bytes in the heap. */
export interface Span {
  readonly address: Address;
  readonly length: number;
}

/** Tells whether `source` decoded to exactly `target`. It may also throw. */
type Decoder = (account: Account, source: Span, target: Span) => boolean;
type NodeDecoder = (input: Uint8Array, options: { chunkSize: number; maxOutputLength: number }) => Buffer;

function fromNode(decode: NodeDecoder): Decoder {
  return ({ heap }, source, { address, length }) => {
    // One spare byte lets the whole page arrive in a single buffer.
    const options = { chunkSize: Math.max(length + 1, zlib.constants.Z_MIN_CHUNK), maxOutputLength: length + 1 };
    const bytes = decode(heap.bytes(source.address, source.length), options);
    if (bytes.length === length) heap.write(address, bytes);
    return bytes.length === length;
  };
}

const SNAPPY_SCRATCH = 8 * KIB;

function snappy(account: Account, source: Span, target: Span): boolean {
  const scratch = account.allocate(SNAPPY_SCRATCH);
  const decoded = account.heap.kernels.snappyDecode(target.address, target.length, source.address, source.length, scratch);
  account.allocator.release(scratch);
  return decoded !== 0;
}

const nodeZstd = (zlib as { zstdDecompressSync?: NodeDecoder }).zstdDecompressSync;

const DECODERS: Partial<Record<Codec, Decoder>> = {
  [Codec.SNAPPY]: snappy,
  [Codec.GZIP]: fromNode(zlib.gunzipSync),
  [Codec.ZSTD]: nodeZstd
    ? fromNode(nodeZstd)
    : ({ heap }, source, target) =>
        decodeZstd(heap.bytes(source.address, source.length), heap.bytes(target.address, target.length)) ===
        target.length,
};

export function decompress(account: Account, codec: Codec, source: Span, target: Span): void {
  const decoder = DECODERS[codec];
  if (!decoder) throw unsupported(`${Codec[codec] ?? `codec ${codec}`} compression cannot be read`);
  const problem = `a page does not decompress with ${Codec[codec]} to its ${target.length} bytes`;
  try {
    if (decoder(account, source, target)) return;
  } catch (cause) {
    throw cause instanceof SpillwayError ? cause : corrupt(problem, { cause });
  }
  throw corrupt(problem);
}
