import type { Account } from '../../memory/account.js';
import type { Address, Heap, Span } from '../../memory/heap.js';
import { checksumMismatch } from './checksums.js';

const FRAME_MAGIC = 0x184d2204;
const UNCOMPRESSED_BLOCK = 2 ** 31;
const CHECKSUM_BYTES = 4;
const STATE_SIZE = 32;

/** The u32 fields that the states of the LZ4 and Snappy kernels start with. */
export const Progress = { CONSUMED: 0, PRODUCED: 4, UNFINISHED: 8 } as const;

/** Decodes one block to `out`, which follows earlier output from `start` on. Returns the bytes made, or -1. */
export type DecodeBlock = (start: Address, out: Address, room: number, source: Address, length: number) => number;

/** Lends `work` a decoder of whole blocks. */
export function withLz4<Result>(account: Account, work: (decode: DecodeBlock) => Result): Result {
  const { heap } = account;
  const state = account.allocate(STATE_SIZE);
  try {
    return work((start, out, room, source, length) => {
      heap.kernels.startLz4(state);
      const ended =
        heap.kernels.lz4Decode(state, start, out, room, source, length) && !heap.u32(state + Progress.UNFINISHED);
      return ended && heap.u32(state + Progress.CONSUMED) === length ? heap.u32(state + Progress.PRODUCED) : -1;
    });
  } finally {
    account.allocator.release(state);
  }
}

/**
 * Tells whether a frame decodes to exactly `size` bytes. Before each block, `reserve` is told how much of the output
 * has been made and how far the block may take it, and gives the output's address. It throws if a checksum does not
 * match.
 *
 *   | magic | flags | block size | content size? | dictionary id? | header checksum: u8 | blocks | 0: u32 | checksum? |
 *     block:  | size: u32 | bytes | their checksum? |
 */
export function decodeLz4Frame(
  heap: Heap,
  decode: DecodeBlock,
  { address, length }: Span,
  size: number,
  reserve: (made: number, end: number) => Address,
): boolean {
  const bytes = heap.bytes(address, length);
  if (length < 7 || bytes.readUInt32LE() !== FRAME_MAGIC) return false;
  const flags = bytes[4]!;
  const [blockChecksum, contentSize] = [flags & 16 && CHECKSUM_BYTES, flags & 8];
  const [contentChecksum, dictionaryId] = [flags & 4 && CHECKSUM_BYTES, flags & 1 && 4];
  const largestBlock = 2 ** (8 + 2 * ((bytes[5]! >> 4) & 7));
  const headerEnd = 6 + contentSize + dictionaryId;
  if (headerEnd >= length) return false;
  if (((heap.kernels.xxh32(address + 4, headerEnd - 4) >> 8) & 0xff) !== bytes[headerEnd])
    throw checksumMismatch('LZ4');
  const verify = (start: Address, count: number, at: number): void => {
    if (heap.kernels.xxh32(start, count) !== bytes.readInt32LE(at)) throw checksumMismatch('LZ4');
  };
  let [out, made] = [0, 0];
  for (let at = headerEnd + 1; at + 4 <= length; ) {
    const header = bytes.readUInt32LE(at);
    const stored = header % UNCOMPRESSED_BLOCK;
    at += 4;
    if (header === 0) {
      if (made !== size || contentChecksum > length - at) return false;
      if (contentChecksum) verify(out, size, at);
      return true;
    }
    if (stored + blockChecksum > length - at) return false;
    if (blockChecksum) verify(address + at, stored, at + stored);
    const room = Math.min(size - made, largestBlock);
    out = reserve(made, made + room);
    const produced = header === stored ? decode(out, out + made, room, address + at, stored) : stored;
    if (produced < 0 || produced > room) return false;
    if (header !== stored) heap.kernels.copy(out + made, address + at, stored);
    made += produced;
    at += stored + blockChecksum;
  }
  return false;
}
