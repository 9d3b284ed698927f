import zlib from 'node:zlib';
import type { Address, Heap } from '../../memory/heap.js';
import { corrupt, unsupported } from './faults.js';
import { Codec } from './format.js';
import { decodeZstd } from './zstd.js';

/** Bytes in the heap. */
export interface Span {
  readonly address: Address;
  readonly length: number;
}

/** Tells whether `source` decoded to exactly `target`. It may also throw. */
type Decoder = (heap: Heap, source: Span, target: Span) => boolean;
type NodeDecoder = (input: Uint8Array, options: { chunkSize: number; maxOutputLength: number }) => Buffer;

function fromNode(decode: NodeDecoder): Decoder {
  return (heap, source, { address, length }) => {
    // One spare byte lets the whole page arrive in a single buffer.
    const options = { chunkSize: Math.max(length + 1, zlib.constants.Z_MIN_CHUNK), maxOutputLength: length + 1 };
    const bytes = decode(heap.bytes(source.address, source.length), options);
    if (bytes.length === length) heap.write(address, bytes);
    return bytes.length === length;
  };
}

const nodeZstd = (zlib as { zstdDecompressSync?: NodeDecoder }).zstdDecompressSync;

const DECODERS: Partial<Record<Codec, Decoder>> = {
  [Codec.SNAPPY]: ({ kernels }, source, target) =>
    kernels.snappyDecode(target.address, target.length, source.address, source.length) !== 0,
  [Codec.GZIP]: fromNode(zlib.gunzipSync),
  [Codec.ZSTD]: nodeZstd
    ? fromNode(nodeZstd)
    : (heap, source, target) =>
        decodeZstd(heap.bytes(source.address, source.length), heap.bytes(target.address, target.length)) ===
        target.length,
};

export function decompress(heap: Heap, codec: Codec, source: Span, target: Span): void {
  const decoder = DECODERS[codec];
  if (!decoder) throw unsupported(`${Codec[codec] ?? `codec ${codec}`} compression cannot be read`);
  const problem = `a page does not decompress with ${Codec[codec]} to its ${target.length} bytes`;
  try {
    if (decoder(heap, source, target)) return;
  } catch (cause) {
    throw corrupt(problem, { cause });
  }
  throw corrupt(problem);
}
