// Splits reach workers as JSON, so a chunk carries its key as text. A split is no part of a plan, the stats or an error.
import { createSecretKey } from 'node:crypto';
import type { ModuleCipher } from './modules.js';

/** A cipher as plain data, with its bytes in hex. */
export interface SplitCipher extends Omit<ModuleCipher, 'key' | 'fileAad'> {
  readonly key: string;
  readonly fileAad: string;
}

export function toSplitCipher(cipher: ModuleCipher): SplitCipher {
  return { ...cipher, key: cipher.key.export().toString('hex'), fileAad: cipher.fileAad.toString('hex') };
}

export function fromSplitCipher(cipher: SplitCipher): ModuleCipher {
  // `Buffer.from` would leave the key in the pool that other small buffers are views of.
  const key = createSecretKey(Buffer.alloc(cipher.key.length / 2, cipher.key, 'hex'));
  return { ...cipher, key, fileAad: Buffer.from(cipher.fileAad, 'hex') };
}
