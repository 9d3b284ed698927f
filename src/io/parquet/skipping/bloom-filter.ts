import type { Arena } from '../../../memory/arena.js';
import { KIB } from '../../../memory/sizes.js';
import type { ByteRange } from '../../store/store.js';
import {
  aadOf,
  decryptModule,
  GCM_OVERHEAD,
  type ModuleCipher,
  ModuleType,
  moduleLength,
} from '../encryption/modules.js';
import type { RowGroup } from '../metadata/metadata.js';
import type { Leaf } from '../metadata/schema.js';
import { optionalModule, optionalRange, optionalStruct } from './optional.js';

const BLOCK = 32;
/** A header takes under 20 bytes, and at least one block follows it. */
const HEADER_GUESS = 40;
/** The header's algorithm, hash and compression. The format defines one of each, as member 1. */
const CHOICES = [2, 3, 4];
/** Keys are far shorter. A longer value is taken to be there. */
const LONGEST_VALUE = 4 * KIB;

/** Where a chunk's bloom filter is. Older writers leave out its length, and then this is only its header. */
export function bloomRange(group: RowGroup, leaf: Leaf): (ByteRange & { whole: boolean }) | undefined {
  const details = group.details(leaf);
  const length = details.int(15);
  const guess = HEADER_GUESS + (group.cipher(leaf) ? GCM_OVERHEAD : 0);
  const range = optionalRange(group.file, details.int(14), length ?? guess);
  return range && { ...range, whole: length !== undefined };
}

/** The length of the filter that some bytes start with, and of its header, unless it is of an unknown kind. */
export function bloomLayout(
  bytes: Buffer | undefined,
  cipher?: ModuleCipher,
): { header: number; length: number } | undefined {
  const parsed = optionalStruct(optionalModule(bytes, cipher, ModuleType.BLOOM_FILTER_HEADER));
  if (!parsed || !CHOICES.every((id) => parsed.struct.struct(id)?.member === 1)) return undefined;
  const size = parsed.struct.int(1) ?? 0;
  const [header, overhead] = cipher ? [moduleLength(bytes!), GCM_OVERHEAD] : [parsed.length, 0];
  return size > 0 && size % BLOCK === 0 ? { header, length: header + overhead + size } : undefined;
}

/** A test of whether a value's PLAIN bytes may be in a filter, whose `bytes` are a view of the heap. */
export function bloomTest(
  arena: Arena,
  bytes: Buffer,
  cipher?: ModuleCipher,
): ((plain: Uint8Array) => boolean) | undefined {
  const layout = bloomLayout(bytes, cipher);
  if (layout?.length !== bytes.length) return undefined;
  const { heap, kernels } = arena;
  const stored = bytes.subarray(layout.header);
  const inArena = ({ length }: Buffer): Buffer => heap.bytes(arena.allocate(length), length);
  const bits = cipher
    ? decryptModule(cipher.key, aadOf(cipher, ModuleType.BLOOM_FILTER_BITSET), stored, inArena)
    : stored;
  if (!bits?.length || bits.length % BLOCK !== 0) return undefined;
  const [filter, blockCount] = [bits.byteOffset, bits.length / BLOCK];
  const scratch = arena.allocate(8 + LONGEST_VALUE);
  return (plain) => {
    if (plain.length > LONGEST_VALUE) return true;
    heap.write(scratch + 8, plain);
    kernels.xxh64Fixed(scratch, scratch + 8, plain.length, 1);
    return kernels.bloomMayHoldAny(filter, blockCount, scratch, 1) === 1;
  };
}
