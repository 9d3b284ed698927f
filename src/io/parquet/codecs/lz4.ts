import type { Address, Heap } from '../../../memory/heap.js';
import type { Span } from '../page-stream.js';

const FRAME_MAGIC = 0x184d2204;
const UNCOMPRESSED_BLOCK = 2 ** 31;

/** Tells whether `source` decodes to exactly `room` bytes at `out`. */
type Lz4Form = (heap: Heap, source: Span, out: Address, room: number) => boolean;

export const lz4Block: Lz4Form = ({ kernels }, { address, length }, out, room) =>
  kernels.lz4Decode(out, out, room, address, length) === room;

/** Hadoop's form: a big-endian decoded size, then blocks that each follow their stored size, and so on again. */
const hadoop: Lz4Form = (heap, { address, length }, out, room) => {
  const bytes = heap.bytes(address, length);
  let [at, made, promised] = [0, 0, 0];
  while (length - at >= 4) {
    const size = bytes.readUInt32BE(at);
    at += 4;
    if (made === promised) {
      promised += size;
      continue;
    }
    if (promised > room || size > length - at) return false;
    const produced = heap.kernels.lz4Decode(out + made, out + made, promised - made, address + at, size);
    if (produced < 0) return false;
    made += produced;
    at += size;
  }
  return at === length && made === room && promised === room;
};

export const lz4Frame: Lz4Form = (heap, { address, length }, out, room) => {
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
    const produced = header === size ? heap.kernels.lz4Decode(out, out + made, room - made, address + at, size) : size;
    if (produced < 0 || produced > room - made) return false;
    if (header !== size) heap.kernels.copy(out + made, address + at, size);
    made += produced;
    at += size + blockChecksum;
  }
  return false;
};

/** Writers have meant three things by the codec LZ4, and only trying tells which. */
export const legacyLz4: Lz4Form = (...page) => hadoop(...page) || lz4Frame(...page) || lz4Block(...page);
