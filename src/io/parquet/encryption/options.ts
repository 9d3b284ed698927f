import { createSecretKey, type KeyObject } from 'node:crypto';
import { isUint8Array } from 'node:util/types';
import { describeValue, invalidPlan, isPlainObject } from '../../../errors/messages.js';
import { checkGroup, type OptionRules, PARSED } from '../../../errors/options.js';
import { quote } from '../../../errors/spillway-error.js';

const KEY_LENGTHS = [16, 24, 32];

/**
 * The keys of encrypted Parquet files: `footerKey` and any `columnKeys`, or else `keyFor`. A key has 16, 24 or 32 bytes.
 *
 * @example
 * scanParquet('staff.parquet', { decryption: { footerKey, columnKeys: { salary: salaryKey } } });
 */
export interface DecryptionOptions {
  /** The key that encrypts or signs the footer, and that encrypts the columns without a key of their own. */
  readonly footerKey?: Uint8Array | undefined;
  /** Keys by the column's path in the file, such as `'address.zip'`. A nested column's key serves all its leaves. */
  readonly columnKeys?: Readonly<Record<string, Uint8Array>> | undefined;
  /**
   * Finds a key that is not given, from the key metadata that the file has for it, or gives undefined if there is none.
   * A run calls it once for each distinct metadata, and only for footers and for the columns that it reads.
   */
  readonly keyFor?: KeyFinder | undefined;
  /** The AAD prefix that the files were written with. It is needed if they do not store it, and checked if they do. */
  readonly aadPrefix?: string | Uint8Array | undefined;
}

export type KeyFinder = (metadata: Uint8Array) => Uint8Array | undefined | PromiseLike<Uint8Array | undefined>;

/** The checked option. Its values are copies, and are private so that `util.inspect` and JSON show none of them. */
export class Decryption {
  readonly #footerKey: KeyObject | undefined;
  readonly #columnKeys = new Map<string, KeyObject>();
  readonly #keyFor: KeyFinder | undefined;
  readonly #aadPrefix: Buffer | undefined;

  constructor(given: DecryptionOptions) {
    if (!isPlainObject(given as unknown)) throw wrongSecret('decryption', 'an object such as { footerKey }', given);
    const rules: OptionRules<DecryptionOptions> = {
      footerKey: PARSED,
      columnKeys: PARSED,
      keyFor: PARSED,
      aadPrefix: PARSED,
    };
    checkGroup('decryption', given, rules);
    const { footerKey, columnKeys = {}, keyFor, aadPrefix = '' } = given;
    if (!isPlainObject(columnKeys)) throw wrongSecret('decryption.columnKeys', 'an object of keys', columnKeys);
    if (keyFor !== undefined && typeof keyFor !== 'function')
      throw wrongSecret('decryption.keyFor', 'a function', keyFor);
    if (typeof aadPrefix !== 'string' && !isUint8Array(aadPrefix))
      throw wrongSecret('decryption.aadPrefix', 'a string or a Uint8Array', aadPrefix);
    if (footerKey === undefined && !keyFor)
      throw invalidPlan('decryption needs footerKey or keyFor, since even a plain footer is verified with its key.');
    this.#footerKey = footerKey === undefined ? undefined : checkKey('decryption.footerKey', footerKey);
    for (const [path, key] of Object.entries(columnKeys))
      this.#columnKeys.set(path, checkKey(`The key of ${quote(path)} in decryption.columnKeys`, key));
    this.#keyFor = keyFor;
    this.#aadPrefix = aadPrefix.length > 0 ? Buffer.from(aadPrefix) : undefined;
  }

  get footerKey(): KeyObject | undefined {
    return this.#footerKey;
  }

  get aadPrefix(): Buffer | undefined {
    return this.#aadPrefix;
  }

  /** The key that is given for a leaf, or else for the nearest group around it. */
  columnKey(path: readonly string[]): KeyObject | undefined {
    if (path.length === 0) return undefined;
    return this.#columnKeys.get(path.join('.')) ?? this.columnKey(path.slice(0, -1));
  }

  /** This is no getter, because `util.inspect` can call those, and a function may keep keys in its properties. */
  keyFinder(): KeyFinder | undefined {
    return this.#keyFor;
  }
}

/** A copy of a key, in a form that never prints its bytes. */
export function checkKey(name: string, key: unknown): KeyObject {
  if (isUint8Array(key) && KEY_LENGTHS.includes(key.length)) return createSecretKey(key);
  const advice = typeof key === 'string' ? " Decode it first, as with Buffer.from(text, 'hex')." : '';
  throw wrongSecret(name, 'a Uint8Array of 16, 24 or 32 bytes', key, advice);
}

/** Unlike `wrongOption`, this never shows the value, which may be a key in the wrong form. */
function wrongSecret(name: string, wanted: string, value: unknown, advice = ''): Error {
  const kind = typeof value === 'object' || value === undefined ? describeValue(value) : `a ${typeof value}`;
  return invalidPlan(
    `${name} must be ${wanted}, not ${isUint8Array(value) ? `${value.length} bytes` : kind}.${advice}`,
  );
}
