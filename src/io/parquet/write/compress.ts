import zlib from 'node:zlib';
import type { Arena } from '../../../memory/arena.js';
import type { Span } from '../../../memory/heap.js';
import { KIB } from '../../../memory/sizes.js';
import { Codec } from '../format.js';

const SNAPPY_TABLE = 32 * KIB;

type Compress = (input: Uint8Array) => Buffer;

const NODE_CODECS: Partial<Record<Codec, Compress>> = {
  [Codec.GZIP]: zlib.gzipSync,
  [Codec.ZSTD]: (zlib as { zstdCompressSync?: Compress }).zstdCompressSync,
};

export function canCompress(codec: Codec): boolean {
  return codec === Codec.UNCOMPRESSED || codec === Codec.SNAPPY || NODE_CODECS[codec] !== undefined;
}

/** A page's bytes as the file will have them. */
export function compress(arena: Arena, codec: Codec, page: Span): Span {
  const { address, length } = page;
  if (codec === Codec.UNCOMPRESSED) return page;
  if (codec === Codec.SNAPPY) {
    const target = arena.allocate(32 + length + Math.ceil(length / 6));
    return {
      address: target,
      length: arena.kernels.snappyEncode(target, address, length, arena.allocate(SNAPPY_TABLE)),
    };
  }
  const stored = NODE_CODECS[codec]!(arena.heap.bytes(address, length));
  return { address: arena.copyOf(stored), length: stored.length };
}
