import zlib from 'node:zlib';
import type { Arena } from '../../../memory/arena.js';
import type { Span } from '../../../memory/heap.js';
import { encodeSnappy } from '../../codecs/snappy.js';
import { Codec } from '../format.js';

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
  if (codec === Codec.SNAPPY) return encodeSnappy(arena, page);
  const stored = NODE_CODECS[codec]!(arena.heap.bytes(address, length));
  return { address: arena.copyOf(stored), length: stored.length };
}
