import { createHash } from 'node:crypto';
import { DigestAlgorithm } from '../../../kernels/text-codes.js';
import type { Arena } from '../../../memory/arena.js';
import type { Address } from '../../../memory/heap.js';
import { type Column, offsetSpan } from '../../column/column.js';
import { compactStrings, fixedStrings } from '../../column/strings.js';
import { checkColumnBytes } from '../../column/take.js';
import type { Implementation } from '../implementation.js';

type Digest = 'md5' | 'sha256';

/** The length of each digest as hex. */
export const DIGEST_DIGITS: Readonly<Record<Digest, number>> = { md5: 32, sha256: 64 };

/** A call of Node's `crypto` costs as much as the kernel takes for a short text, but it is quicker over this many bytes. */
const LONG_TEXT = 4096;
const ROUNDS = 64;

const fractionBits = (value: number): number => Math.floor((value % 1) * 2 ** 32);

function firstPrimes(count: number): number[] {
  const primes: number[] = [];
  for (let number = 2; primes.length < count; number++) {
    if (primes.every((prime) => number % prime !== 0)) primes.push(number);
  }
  return primes;
}

/** The initial state and the constant of each round, as each standard derives them. */
function deriveConstants(digest: Digest): number[] {
  if (digest === 'md5') {
    const rounds = Array.from({ length: ROUNDS }, (_, round) => Math.abs(Math.sin(round + 1)));
    return [0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, ...rounds.map(fractionBits)];
  }
  const primes = firstPrimes(ROUNDS);
  return [...primes.slice(0, 8).map(Math.sqrt), ...primes.map(Math.cbrt)].map(fractionBits);
}

const constants: Partial<Record<Digest, number[]>> = {};

function digestShortTexts(arena: Arena, digest: Digest, target: Address, { values, offsets, length }: Column): void {
  const { kernels } = arena;
  constants[digest] ??= deriveConstants(digest);
  const algorithm = digest === 'md5' ? DigestAlgorithm.Md5 : DigestAlgorithm.Sha256;
  const scratch = arena.allocate(kernels.digestScratchBytes());
  kernels.writeHexDigests(algorithm, target, values, offsets, arena.words(constants[digest]), scratch, length);
}

function digestLongTexts({ heap }: Arena, digest: Digest, target: Address, { values, offsets, length }: Column): void {
  const ends = heap.view(Uint32Array, offsets, length + 1);
  const digits = heap.bytes(target, DIGEST_DIGITS[digest] * length);
  for (let row = 0; row < length; row++) {
    const hash = createHash(digest).update(heap.bytes(values + ends[row]!, ends[row + 1]! - ends[row]!));
    digits.write(hash.digest('hex'), DIGEST_DIGITS[digest] * row, 'latin1');
  }
}

export function digestOf(digest: Digest): Implementation {
  return ({ arena, args, length, validity }) => {
    const texts = compactStrings(arena, args[0]);
    const target = arena.allocate(checkColumnBytes(DIGEST_DIGITS[digest] * length));
    // Node refuses MD5 in FIPS mode, and is not much quicker at it.
    const isLong = digest !== 'md5' && offsetSpan(arena.heap, texts) > LONG_TEXT * length;
    (isLong ? digestLongTexts : digestShortTexts)(arena, digest, target, texts);
    return fixedStrings(arena, target, DIGEST_DIGITS[digest], length, validity);
  };
}
