// A compressed buffer is  | its size once decompressed, or -1 if it is stored as it is: i64 | one LZ4 frame, or zstd |
import type { Context } from '../../compute/context.js';
import { SpillwayError } from '../../errors/spillway-error.js';
import type { Account } from '../../memory/account.js';
import type { Address, Span } from '../../memory/heap.js';
import { Region } from '../../memory/region.js';
import { KIB, MIB } from '../../memory/sizes.js';
import { decodeLz4Frame, withLz4 } from '../codecs/lz4.js';
import { decodeWithNode, NODE_ZSTD } from '../codecs/node-codecs.js';
import { type Decoding, storedIn } from '../codecs/stored.js';
import { zstdPieces } from '../codecs/zstd.js';
import type { Cursor } from './cursor.js';
import { corrupt } from './faults.js';
import type { IpcCodec } from './metadata.js';

const SIZE_BYTES = 8;
const NOT_COMPRESSED = -1;
/** Room is made in steps of this factor, from a first one that is too small to be worth doubting. */
const GROWTH = { factor: 4, first: 256 * KIB };
/** Node decompresses this much in one call, outside the budget, and anything larger piece by piece. */
const WHOLE_BYTES = MIB;

/** A block for bytes whose number is only claimed. It grows as they really come, in steps that end at the claim. */
class Filling implements Span {
  readonly region: Region;
  readonly claimed: number;
  readonly #account: Account;
  length = 0;

  constructor(account: Account, claimed: number) {
    this.region = new Region(account);
    this.claimed = claimed;
    this.#account = account;
  }

  get address(): Address {
    return this.region.address;
  }

  /** Makes room for `bytes` in all. */
  reserve(bytes: number): Address {
    if (bytes <= this.region.capacity && this.address !== 0) return this.address;
    let size = this.claimed;
    while (size / GROWTH.factor >= Math.max(bytes, GROWTH.first)) size /= GROWTH.factor;
    return this.region.grow(Math.ceil(size), this.length);
  }

  append(piece: Uint8Array): void {
    const end = this.length + piece.length;
    if (end > this.claimed) throw new RangeError('it gives too many bytes');
    this.#account.heap.write(this.reserve(end) + this.length, piece);
    this.length = end;
  }
}

/** Reads the next `length` bytes as one buffer, into a block of its own, which the caller must release. */
export async function readBuffer(
  context: Context,
  cursor: Cursor,
  length: number,
  codec: IpcCodec | undefined,
): Promise<Span> {
  if (codec && length < SIZE_BYTES) throw corrupt('A compressed buffer is too short to hold its size');
  const size = codec ? Number((await cursor.take(SIZE_BYTES)).readBigInt64LE()) : NOT_COMPRESSED;
  const stored = new Filling(context.account, codec ? length - SIZE_BYTES : length);
  const plain = size === NOT_COMPRESSED ? stored : new Filling(context.account, size);
  try {
    while (stored.length < stored.claimed) {
      stored.append(await cursor.next(stored.claimed - stored.length));
      await context.pause();
    }
    if (codec && plain !== stored && size !== 0) await decompress(context, codec, stored, plain);
    context.account.allocator.retain(plain.reserve(0));
    return { address: plain.address, length: plain.length };
  } finally {
    stored.region.free();
    plain.region.free();
  }
}

async function decompress(context: Context, codec: IpcCodec, stored: Span, target: Filling): Promise<void> {
  const damaged = (options?: { cause: unknown }): SpillwayError =>
    corrupt(`A buffer does not decompress with ${codec} to the ${target.claimed} bytes that it claims`, options);
  if (target.claimed < 0) throw damaged();
  if (codec === 'lz4') {
    if (!decodeLz4(context.account, stored, target)) throw damaged();
    return;
  }
  const { pieces, close } = decodeZstd(context.account, stored, target.claimed);
  async function step(): Promise<boolean> {
    const next = await pieces.next();
    if (!next.done) target.append(next.value);
    return !next.done;
  }
  function refuse(cause: unknown): never {
    throw cause instanceof SpillwayError ? cause : damaged({ cause });
  }
  try {
    while (await step().catch(refuse)) await context.pause();
  } finally {
    close?.();
  }
  if (target.length !== target.claimed) throw damaged();
}

function decodeLz4(account: Account, stored: Span, target: Filling): boolean {
  const reserve = (made: number, end: number): Address => {
    target.length = made;
    return target.reserve(end);
  };
  const isWhole = withLz4(account, (decode) => decodeLz4Frame(account.heap, decode, stored, target.claimed, reserve));
  if (isWhole) target.length = target.claimed;
  return isWhole;
}

function decodeZstd(account: Account, span: Span, size: number): Decoding {
  const stored = storedIn(account.heap, span);
  return NODE_ZSTD
    ? decodeWithNode(NODE_ZSTD, stored, size, size <= WHOLE_BYTES)
    : { pieces: zstdPieces(account, stored, size) };
}
