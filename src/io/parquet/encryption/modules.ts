// The format encrypts each part of a file by itself, and calls such a part a module:
//
//   GCM   | length: u32 | nonce: 12 bytes | ciphertext | tag: 16 bytes |
//   CTR   | length: u32 | nonce: 12 bytes | ciphertext |
//
// The length counts what follows it. The tag also covers the module's AAD, which names its file and its place there.
import {
  type Cipher,
  createCipheriv,
  createDecipheriv,
  type Decipher,
  type DecipherGCM,
  type KeyObject,
} from 'node:crypto';
import { discard } from '../../../memory/discard.js';
import { KIB } from '../../../memory/sizes.js';
import { copyBytes } from '../../store/copy-bytes.js';
import { corrupt } from '../faults.js';

export const LENGTH_BYTES = 4;
export const NONCE_BYTES = 12;
export const TAG_BYTES = 16;
/** The bytes before the ciphertext. */
export const MODULE_HEAD = LENGTH_BYTES + NONCE_BYTES;
export const GCM_OVERHEAD = MODULE_HEAD + TAG_BYTES;
export const AES_BLOCK = 16;
/** Node gives each result in a new buffer outside the budget. One of this size stays in the cache until it is copied. */
const STEP = 256 * KIB;
/** A smaller result costs less to leave to the garbage collector than to free at once. */
const LEAST_DISCARDED = 16 * KIB;
const MAX_ORDINAL = 0x7fff;

export enum ModuleType {
  FOOTER,
  COLUMN_METADATA,
  DATA_PAGE,
  DICTIONARY_PAGE,
  DATA_PAGE_HEADER,
  DICTIONARY_PAGE_HEADER,
  COLUMN_INDEX,
  OFFSET_INDEX,
  BLOOM_FILTER_HEADER,
  BLOOM_FILTER_BITSET,
}

/** What it takes to decrypt the modules of a footer or of one chunk. */
export interface ModuleCipher {
  readonly key: KeyObject;
  /** The AAD prefix, and then the file's identifier. */
  readonly fileAad: Buffer;
  /** Those of a chunk's row group and column. A footer has none. */
  readonly ordinals: readonly number[];
  /** Whether the algorithm is AES_GCM_CTR_V1, whose pages have no tag. */
  readonly ctrPages: boolean;
}

/** `page` counts the data pages of a chunk, and only those and their headers have it in their AAD. */
export function aadOf({ fileAad, ordinals }: ModuleCipher, type: ModuleType, page = 0): Buffer {
  const isPaged = type === ModuleType.DATA_PAGE || type === ModuleType.DATA_PAGE_HEADER;
  const all = isPaged ? [...ordinals, page] : ordinals;
  const aad = Buffer.allocUnsafe(fileAad.length + 1 + 2 * all.length);
  aad.set(fileAad);
  let at = aad.writeUInt8(type, fileAad.length);
  for (const ordinal of all) {
    if (!(ordinal >= 0 && ordinal <= MAX_ORDINAL)) throw corrupt(`an encrypted part has the ordinal ${ordinal}`);
    at = aad.writeInt16LE(ordinal, at);
  }
  return aad;
}

/** The whole length of the module that some bytes start with, which may be more than they hold. */
export function moduleLength(bytes: Buffer): number {
  return bytes.length < LENGTH_BYTES ? Infinity : LENGTH_BYTES + bytes.readUInt32LE(0);
}

const bitsOf = (key: KeyObject) => (8 * key.symmetricKeySize!) as 128 | 192 | 256;

export function gcmDecipher(key: KeyObject, nonce: Uint8Array, aad: Uint8Array): DecipherGCM {
  return createDecipheriv(`aes-${bitsOf(key)}-gcm`, key, nonce, { authTagLength: TAG_BYTES }).setAAD(aad);
}

/** A decipher that starts at the block with this value of the counter. */
export function ctrDecipher(key: KeyObject, nonce: Uint8Array, counter: number): Decipher {
  const iv = Buffer.allocUnsafe(AES_BLOCK);
  iv.set(nonce);
  iv.writeUInt32BE(counter, NONCE_BYTES);
  return createDecipheriv(`aes-${bitsOf(key)}-ctr`, key, iv);
}

/** Puts bytes through a cipher. The result goes to `target` if there is one, which may be the input itself. */
export function transform(cipher: Cipher | Decipher, input: Buffer, target?: Buffer): void {
  for (let at = 0; at < input.length; at += STEP) {
    const output = cipher.update(input.subarray(at, at + STEP));
    if (target) copyBytes(output, target, at);
    if (output.length >= LEAST_DISCARDED) discard(output.buffer as ArrayBuffer);
  }
}

/** Whether all that a decipher has been given matches a tag. */
export function matchesTag(decipher: DecipherGCM, tag: Uint8Array): boolean {
  try {
    decipher.setAuthTag(tag).final();
    return true;
  } catch {
    return false;
  }
}

/** The tag that GCM gives when it encrypts `plaintext`. */
export function tagOf(key: KeyObject, nonce: Uint8Array, aad: Uint8Array, plaintext?: Buffer): Buffer {
  const cipher = createCipheriv(`aes-${bitsOf(key)}-gcm`, key, nonce).setAAD(aad);
  if (plaintext) transform(cipher, plaintext);
  cipher.final();
  return cipher.getAuthTag();
}

/**
 * The plaintext of the GCM module that some bytes start with, unless it is cut short or does not match its tag.
 * `targetFor` gives the memory for it, given the ciphertext.
 */
export function decryptModule(
  key: KeyObject,
  aad: Uint8Array,
  bytes: Buffer,
  targetFor = (ciphertext: Buffer): Buffer => Buffer.allocUnsafe(ciphertext.length),
): Buffer | undefined {
  const end = moduleLength(bytes);
  if (end < GCM_OVERHEAD || end > bytes.length) return undefined;
  const decipher = gcmDecipher(key, bytes.subarray(LENGTH_BYTES, MODULE_HEAD), aad);
  const ciphertext = bytes.subarray(MODULE_HEAD, end - TAG_BYTES);
  const target = targetFor(ciphertext);
  transform(decipher, ciphertext, target);
  return matchesTag(decipher, bytes.subarray(end - TAG_BYTES, end)) ? target : undefined;
}
