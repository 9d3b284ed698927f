// An error's message may quote a row, and Temporal keeps whatever passes through it. So a worker encrypts the message for a
// key that only the client which started the run has, and that dies with it.

import {
  createCipheriv,
  createDecipheriv,
  createHash,
  createPublicKey,
  diffieHellman,
  generateKeyPairSync,
  type KeyObject,
} from 'node:crypto';

const CIPHER = 'aes-256-gcm';
/** Each message has a key of its own, so the nonce need not vary. */
const NONCE = Buffer.alloc(12);

/** Makes a pair of keys, of which the public one is text. */
export function newKeys(): { readonly publicKey: string; readonly privateKey: KeyObject } {
  const { publicKey, privateKey } = generateKeyPairSync('x25519');
  return { publicKey: publicKey.export({ format: 'jwk' }).x!, privateKey };
}

function sharedKey(privateKey: KeyObject, x: string): Buffer {
  const publicKey = createPublicKey({ format: 'jwk', key: { kty: 'OKP', crv: 'X25519', x } });
  return createHash('sha256').update(diffieHellman({ privateKey, publicKey })).digest();
}

export function encryptFor(publicKey: string, text: string): string {
  const own = newKeys();
  const cipher = createCipheriv(CIPHER, sharedKey(own.privateKey, publicKey), NONCE);
  const bytes = Buffer.concat([cipher.update(text), cipher.final()]);
  return [own.publicKey, bytes.toString('base64url'), cipher.getAuthTag().toString('base64url')].join('.');
}

/** Undefined if it was encrypted for another key. */
export function decrypt(privateKey: KeyObject, secret: string): string | undefined {
  const [sender, bytes, tag] = secret.split('.') as [string, string, string];
  const decipher = createDecipheriv(CIPHER, sharedKey(privateKey, sender), NONCE).setAuthTag(
    Buffer.from(tag, 'base64url'),
  );
  try {
    return Buffer.concat([decipher.update(bytes, 'base64url'), decipher.final()]).toString();
  } catch {
    return undefined;
  }
}
