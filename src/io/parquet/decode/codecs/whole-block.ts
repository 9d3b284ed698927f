import type { Address, Heap, Span } from '../../../../memory/heap.js';
import { KIB } from '../../../../memory/sizes.js';
import { Progress } from '../../../codecs/lz4.js';
import { Codec } from '../../format.js';

/** The codecs that kernels decompress. */
export type BlockCodec = Codec.SNAPPY | Codec.LZ4_RAW;

/** The memory that those kernels work in. */
export const BLOCK_STATE = 8 * KIB;
export const LONGEST_VARINT = 5;

export function isBlockCodec(codec: Codec): codec is BlockCodec {
  return codec === Codec.SNAPPY || codec === Codec.LZ4_RAW;
}

/** Readies a kernel's `state` for a block of `size` bytes. Returns how many bytes of `head` it has read, or -1. */
export function startBlock({ kernels }: Heap, codec: BlockCodec, state: Address, head: Span, size: number): number {
  if (codec === Codec.SNAPPY)
    return kernels.startSnappy(state, head.address, Math.min(head.length, LONGEST_VARINT), size) || -1;
  kernels.startLz4(state);
  return 0;
}

/** Decompresses a block that is in memory whole, and tells whether it is sound and has the size of `target`. */
export function decodeWholeBlock(heap: Heap, codec: BlockCodec, state: Address, source: Span, target: Span): boolean {
  const header = startBlock(heap, codec, state, source, target.length);
  if (header < 0) return false;
  const decode = codec === Codec.SNAPPY ? heap.kernels.snappyDecode : heap.kernels.lz4Decode;
  const length = source.length - header;
  return (
    decode(state, target.address, target.address, target.length, source.address + header, length) !== 0 &&
    heap.u32(state + Progress.CONSUMED) === length &&
    heap.u32(state + Progress.PRODUCED) === target.length &&
    heap.u32(state + Progress.UNFINISHED) === 0
  );
}
