// Keys come from a file, since other users of a machine can see a command's arguments.

import { readFile } from 'node:fs/promises';
import { isPlainObject } from '../errors/messages.js';
import { quote } from '../errors/spillway-error.js';
import { UsageError } from './usage-error.js';

const HEX_KEY = /^(?:[\da-f]{16}){2,4}$/i;

/** The `decryption` option that a JSON file spells, with its keys in hex. No message shows the file's text. */
export async function readKeyFile(path: string): Promise<object> {
  // The path is not shown either, as it may be a key that was put in its place.
  const text = await readFile(path, 'utf8').catch(({ code }: NodeJS.ErrnoException) => {
    throw new UsageError(`--decryption needs the path of a JSON file of keys, and that file cannot be read (${code}).`);
  });
  const malformed = new UsageError(
    `${quote(path)} must be JSON such as {"footerKey": "…", "columnKeys": {"salary": "…"}, "aadPrefix": "…"}, ` +
      'in which each key is 32, 48 or 64 hex digits.',
  );
  function keyOf(hex: unknown): Buffer {
    if (typeof hex === 'string' && HEX_KEY.test(hex)) return Buffer.from(hex, 'hex');
    throw malformed;
  }
  let parsed: unknown;
  try {
    parsed = JSON.parse(text);
  } catch {
    throw malformed;
  }
  if (!isPlainObject(parsed)) throw malformed;
  const { footerKey, columnKeys = {} } = parsed;
  if (!isPlainObject(columnKeys)) throw malformed;
  const keys = Object.entries(columnKeys).map(([column, hex]) => [column, keyOf(hex)]);
  return { ...parsed, footerKey: keyOf(footerKey), columnKeys: Object.fromEntries(keys) };
}
