import type { Account } from '../../../../memory/account.js';
import type { Address, Heap, Span } from '../../../../memory/heap.js';
import { type DecodeBlock, decodeLz4Frame, withLz4 } from '../../../codecs/lz4.js';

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

const frame: Lz4Form = (heap, decode, source, out, room) => decodeLz4Frame(heap, decode, source, room, () => out);

/** Writers have meant three things by the codec LZ4, and only trying tells which. */
export function decodeLegacyLz4(account: Account, source: Span, out: Address, room: number): boolean {
  return withLz4(account, (decode) =>
    [hadoop, frame, bare].some((form) => form(account.heap, decode, source, out, room)),
  );
}
