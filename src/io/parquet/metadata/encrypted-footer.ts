// Decrypts or verifies the footer of a file that is read with keys. Before the trailer, such a file has one of these:
//
//   "PARE"   | FileCryptoMetaData | FileMetaData, as a GCM module |
//   "PAR1"   | FileMetaData | nonce: 12 bytes | tag: 16 bytes |
import { timingSafeEqual } from 'node:crypto';
import { excerpt } from '../../../errors/messages.js';
import { quote } from '../../../errors/spillway-error.js';
import type { Heap } from '../../../memory/heap.js';
import { denied } from '../encryption/errors.js';
import { Keyring } from '../encryption/keyring.js';
import {
  aadOf,
  decryptModule,
  ModuleType,
  moduleLength,
  NONCE_BYTES,
  TAG_BYTES,
  tagOf,
} from '../encryption/modules.js';
import type { Decryption } from '../encryption/options.js';
import { corrupt, unsupported } from '../faults.js';
import { EncryptionAlgorithm } from '../format.js';
import { ColumnDecryptor } from './column-decryptor.js';
import type { FooterDecryptor } from './footer.js';
import { FileMetadata, readFooterStruct } from './metadata.js';
import { type Struct, ThriftReader } from './thrift.js';

/** `signal` is the run's own. */
export function footerDecryptor(decryption: Decryption, signal: AbortSignal): FooterDecryptor {
  const keyring = new Keyring(decryption, signal);
  return (bytes, dataEnd, heap, isEncrypted) => openFooter(keyring, bytes, dataEnd, heap, isEncrypted);
}

async function openFooter(
  keyring: Keyring,
  bytes: Buffer,
  dataEnd: number,
  heap: Heap,
  isEncrypted: boolean,
): Promise<FileMetadata> {
  const reader = new ThriftReader(bytes, 0, heap);
  const front = readFooterStruct(reader);
  const [plain, rest] = [bytes.subarray(0, reader.position), bytes.subarray(reader.position)];
  const algorithm = front.struct(isEncrypted ? 1 : 8);
  if (!algorithm && !isEncrypted) {
    // Whoever can replace a file could otherwise put any rows in its place, by leaving out the encryption.
    throw corrupt(
      'the file is neither encrypted nor signed, so the keys cannot show that it is genuine. ' +
        'If it is meant to be plain, read it without the decryption option',
    );
  }
  if (!algorithm || rest.length !== (isEncrypted ? moduleLength(rest) : NONCE_BYTES + TAG_BYTES))
    throw corrupt(`the ${isEncrypted ? 'encrypted footer' : "footer's signature"} is malformed`);
  const parameters = algorithm.member in EncryptionAlgorithm && algorithm.struct(algorithm.member);
  if (!parameters) throw unsupported('the file is encrypted by an algorithm other than AES_GCM_V1 and AES_GCM_CTR_V1');
  const fileAad = fileAadOf(parameters, keyring.decryption.aadPrefix);

  const reference = { metadata: front.bytes(isEncrypted ? 2 : 9) };
  await keyring.load(reference);
  const key = keyring.get(reference);
  if (!key) throw denied('keyFor gave no key for the footer. Return one, or give footerKey in the decryption option');

  const cipher = { key, fileAad, ordinals: [], ctrPages: algorithm.member === EncryptionAlgorithm.AES_GCM_CTR_V1 };
  const aad = aadOf(cipher, ModuleType.FOOTER);
  // The plaintext takes the place of the ciphertext, and so stays in the heap and in the budget.
  const footer = isEncrypted
    ? decryptModule(key, aad, rest, (ciphertext) => ciphertext)
    : timingSafeEqual(tagOf(key, rest.subarray(0, NONCE_BYTES), aad, plain), rest.subarray(NONCE_BYTES)) && plain;
  if (footer) return new FileMetadata(footer, dataEnd, heap, new ColumnDecryptor(keyring, cipher));
  // A tag that does not match cannot tell these causes apart.
  const suspects = parameters.bytes(1)?.length || !keyring.decryption.aadPrefix ? 'key' : 'key or aadPrefix';
  throw denied(
    `the footer ${isEncrypted ? 'cannot be decrypted' : 'does not match its signature'}. ` +
      `Either the footer ${suspects} in the decryption option is wrong, or the file has been changed`,
  );
}

/** The start of the AAD of every module in a file, given the file's AesGcmV1 or AesGcmCtrV1 struct. */
function fileAadOf(parameters: Struct, given: Buffer | undefined): Buffer {
  const stored = parameters.bytes(1)?.length ? parameters.bytes(1) : undefined;
  const mustBeGiven = !stored && parameters.bool(3) === true;
  if (mustBeGiven && !given)
    throw denied(
      'the file was written with an AAD prefix that it does not store. Give aadPrefix in the decryption option',
    );
  if (given && !mustBeGiven && !stored?.equals(given)) {
    const has = stored ? `the AAD prefix ${excerpt(quote(stored.toString()))}` : 'no AAD prefix';
    throw denied(
      `the file has ${has}, which does not match aadPrefix in the decryption option. ` +
        'If it is the right file, leave aadPrefix out',
    );
  }
  return Buffer.concat([stored ?? given, parameters.bytes(2)].filter((part) => part !== undefined));
}
