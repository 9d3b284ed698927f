import type { Account } from '../../../memory/account.js';
import type { Address, Heap } from '../../../memory/heap.js';
import type { Span } from '../page-stream.js';
import { Progress } from './block-inflater.js';

const FRAME_MAGIC = 0x184d2204;
const UNCOMPRESSED_BLOCK = 2 ** 31;
const STATE_SIZE = 32;

/** Decodes one block to `out`, which follows earlier output from `start` on. Returns the bytes made, or -1. */
type DecodeBlock = (start: Address, out: Address, room: number, source: Address, length: number) => number;

/** Tells whether `source` decodes to exactly `room` bytes at `out`. */
type Lz4Form = (heap: Heap, decode: DecodeBlock, source: Span, out: Address, room: number) => boolean;

const bare: Lz4Form = (_, decode, { address, length }, out, room) => decode(out, out, room, address, length) === room;

/** Hadoop's form: a big-endian decoded size, then blocks that each follow their stored size, and so on again. */
const hadoop: Lz4Form = (heap, decode, { address, length }, out, room) => {
  const bytes = heap.bytes(address, length);
  let [at, made, promised] = [0, 0, 0];
  // Even a decoded size of 0 is followed by a block, unless nothing follows it.
  for (let blockNext = false; length - at >= 4; ) {
    const size = bytes.readUInt32BE(at);
    at += 4;
    if (!blockNext) {
      promised += size;
      blockNext = true;
      continue;
    }
    if (promised > room || size > length - at) return false;
    const produced = decode(out + made, out + made, promised - made, address + at, size);
    if (produced < 0) return false;
    made += produced;
    at += size;
    blockNext = made < promised;
  }
  return at === length && made === room && promised === room;
};

const frame: Lz4Form = (heap, decode, { address, length }, out, room) => {
  const bytes = heap.bytes(address, length);
  if (length < 7 || bytes.readUInt32LE() !== FRAME_MAGIC) return false;
  const flags = bytes[4]!;
  const [blockChecksum, contentSize, dictionaryId] = [flags & 16 && 4, flags & 8, flags & 1 && 4];
  let made = 0;
  for (let at = 7 + contentSize + dictionaryId; at + 4 <= length; ) {
    const header = bytes.readUInt32LE(at);
    const size = header % UNCOMPRESSED_BLOCK;
    at += 4;
    if (header === 0) return made === room;
    if (size > length - at) return false;
    const produced = header === size ? decode(out, out + made, room - made, address + at, size) : size;
    if (produced < 0 || produced > room - made) return false;
    if (header !== size) heap.kernels.copy(out + made, address + at, size);
    made += produced;
    at += size + blockChecksum;
  }
  return false;
};

/** Writers have meant three things by the codec LZ4, and only trying tells which. */
export function decodeLegacyLz4(account: Account, source: Span, out: Address, room: number): boolean {
  const { heap } = account;
  const state = account.allocate(STATE_SIZE);
  const decode: DecodeBlock = (start, to, most, block, length) => {
    heap.kernels.startLz4(state);
    const ended =
      heap.kernels.lz4Decode(state, start, to, most, block, length) && !heap.u32(state + Progress.UNFINISHED);
    return ended && heap.u32(state + Progress.CONSUMED) === length ? heap.u32(state + Progress.PRODUCED) : -1;
  };
  try {
    return [hadoop, frame, bare].some((form) => form(heap, decode, source, out, room));
  } finally {
    account.allocator.release(state);
  }
}
