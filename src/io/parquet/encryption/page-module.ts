// A page is the one kind of module that the two algorithms encrypt differently.
import type { Decipher } from 'node:crypto';
import type { ByteRange } from '../../store/store.js';
import { changed } from './errors.js';
import {
  AES_BLOCK,
  ctrDecipher,
  decryptModule,
  GCM_OVERHEAD,
  LENGTH_BYTES,
  MODULE_HEAD,
  type ModuleCipher,
  transform,
} from './modules.js';

/** GCM encrypts as CTR does, but keeps the first value of the counter for its tag. */
const FIRST_COUNTER = { ctr: 1, gcm: 2 };

/** The module of a page, and where it is in the file. */
export interface PageModule extends ByteRange {
  readonly cipher: ModuleCipher;
  readonly aad: Buffer;
}

export function plaintextLength({ cipher, start, end }: PageModule): number {
  const length = end - start - (cipher.ctrPages ? MODULE_HEAD : GCM_OVERHEAD);
  if (length < 0) throw changed('a page');
  return length;
}

/** A decipher that checks nothing, for a page's ciphertext from `offset` on, which is a whole number of AES blocks. */
export function decipherFrom({ key, ctrPages }: ModuleCipher, nonce: Uint8Array, offset: number): Decipher {
  return ctrDecipher(key, nonce, FIRST_COUNTER[ctrPages ? 'ctr' : 'gcm'] + offset / AES_BLOCK);
}

export function decryptWholePage({ cipher, aad }: PageModule, bytes: Buffer, target: Buffer): void {
  if (cipher.ctrPages)
    transform(decipherFrom(cipher, bytes.subarray(LENGTH_BYTES, MODULE_HEAD), 0), bytes.subarray(MODULE_HEAD), target);
  else if (!decryptModule(cipher.key, aad, bytes, () => target)) throw changed('a page');
}
