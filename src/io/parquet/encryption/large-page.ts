// A page that is too large to hold has one tag, at its end, and its first rows must not be given out before that has
// been checked. So it is read twice. The first pass checks the tag, and keeps a digest of each piece of ciphertext. The
// decoder then reads any part of the page, and the digests show that the store has given the same bytes again.
import { generateKeySync } from 'node:crypto';
import type { Account } from '../../../memory/account.js';
import { KIB } from '../../../memory/sizes.js';
import { yieldIfDue } from '../../../streams/time-slice.js';
import type { CompressedBytes } from '../../codecs/stored.js';
import { type FileBytes, RangeCursor } from '../../fetch/range-cursor.js';
import type { Segments } from '../../fetch/segments.js';
import { changed } from './errors.js';
import {
  AES_BLOCK,
  gcmDecipher,
  LENGTH_BYTES,
  MODULE_HEAD,
  matchesTag,
  TAG_BYTES,
  tagOf,
  transform,
} from './modules.js';
import { decipherFrom, type PageModule, plaintextLength } from './page-module.js';

/** Reads are widened to whole pieces, so a piece is a small part of the least that a decoder reads. */
const PIECE = 32 * KIB;

/**
 * Makes the first pass over a module, which is all that remains of `stored`, and returns a function that reads its
 * plaintext. That works for as long as `held` is not freed.
 */
export async function verifyLargePage(
  account: Account,
  source: FileBytes,
  stored: CompressedBytes,
  module: PageModule,
  held: Segments,
): Promise<FileBytes['read']> {
  const { heap } = account;
  const { cipher, aad } = module;
  const size = plaintextLength(module);
  const nonce = (await stored.take(MODULE_HEAD)).subarray(LENGTH_BYTES);
  // A digest is a GCM tag under a key that never leaves this function, which is several times as quick as SHA-256.
  const digestKey = generateKeySync('aes', { length: 128 });
  const digests = held.allocate({ start: 0, end: TAG_BYTES * Math.ceil(size / PIECE) });
  const digestAt = (offset: number): Buffer => heap.bytes(digests.address + (offset / PIECE) * TAG_BYTES, TAG_BYTES);

  // A CTR page has no tag, but `stored` verifies its checksum, if it has one.
  const verifier = cipher.ctrPages ? undefined : gcmDecipher(cipher.key, nonce, aad);
  for (let offset = 0; offset < size; offset += PIECE) {
    await yieldIfDue();
    const { address, length } = await stored.peek(Math.min(PIECE, size - offset));
    const piece = heap.bytes(address, length);
    if (verifier) transform(verifier, piece);
    digestAt(offset).set(tagOf(digestKey, nonce, piece));
    stored.consume(length);
  }
  if (verifier && !matchesTag(verifier, await stored.take(TAG_BYTES))) throw changed('a page');

  return async (start, length, target) => {
    const [first, last] = [start - (start % PIECE), Math.min(size, PIECE * Math.ceil((start + length) / PIECE))];
    const range = { start: module.start + MODULE_HEAD + first, end: module.start + MODULE_HEAD + last };
    const cursor = new RangeCursor(account, { ...source, slow: false }, range);
    try {
      const ciphertext = heap.bytes(await cursor.view(range.start, last - first), last - first);
      for (let offset = first; offset < last; offset += PIECE) {
        const piece = ciphertext.subarray(offset - first, offset - first + PIECE);
        if (!tagOf(digestKey, nonce, piece).equals(digestAt(offset))) throw changed('a page');
      }
      // A decipher starts at a whole block, so it is first moved past the bytes of that block before `start`.
      const block = start - (start % AES_BLOCK);
      const decipher = decipherFrom(cipher, nonce, block);
      transform(decipher, ciphertext.subarray(block - first, start - first));
      transform(decipher, ciphertext.subarray(start - first, start - first + length), heap.bytes(target, length));
    } finally {
      cursor.free();
    }
  };
}
