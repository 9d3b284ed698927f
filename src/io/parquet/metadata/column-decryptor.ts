import { quote } from '../../../errors/spillway-error.js';
import { denied, missingColumnKey } from '../encryption/errors.js';
import type { KeyReference, Keyring } from '../encryption/keyring.js';
import { aadOf, decryptModule, type ModuleCipher, ModuleType } from '../encryption/modules.js';
import { corrupt } from '../faults.js';
import { type FileMetadata, readFooterStruct } from './metadata.js';
import type { Leaf } from './schema.js';
import { type Struct, ThriftReader } from './thrift.js';

/** The key that a ColumnChunk struct names, if it has one of its own. */
function ownKeyOf(column: Struct): Required<KeyReference> | undefined {
  const own = column.struct(8)?.struct(2);
  return own && { path: own.byteStrings(1).map(String), metadata: own.bytes(2) };
}

/** Finds the keys of one file's columns, and decrypts their metadata. Each `column` is a ColumnChunk struct. */
export class ColumnDecryptor {
  readonly #keyring: Keyring;
  readonly #footer: ModuleCipher;

  /** The footer has been verified with `footer`. */
  constructor(keyring: Keyring, footer: ModuleCipher) {
    this.#keyring = keyring;
    this.#footer = footer;
  }

  /** Asks `keyFor` for the keys of some leaves, all at once. The format lets each row group have other keys. */
  async loadKeys(file: FileMetadata, leaves: readonly Leaf[]): Promise<void> {
    if (!this.#keyring.hasKeyFor) return;
    const loads = new Set<Promise<void> | undefined>();
    try {
      for (let index = 0; index < file.rowGroupCount; index++) {
        const group = file.rowGroup(index);
        for (const leaf of leaves) {
          const own = ownKeyOf(group.column(leaf));
          if (own) loads.add(this.#keyring.load(own));
        }
      }
    } finally {
      // A malformed row group must not leave a failure of `keyFor` unhandled.
      await Promise.all(loads);
    }
  }

  hasKey(column: Struct): boolean {
    const own = ownKeyOf(column);
    return !own || this.#keyring.get(own) !== undefined;
  }

  /** `ordinals` are those of an encrypted chunk's row group and column. */
  cipherOf(column: Struct, ordinals: readonly number[]): ModuleCipher {
    const own = ownKeyOf(column);
    if (!own) return { ...this.#footer, ordinals };
    const key = this.#keyring.get(own);
    if (!key) throw missingColumnKey(own.path, this.#keyring.hasKeyFor);
    return { ...this.#footer, key, ordinals };
  }

  /** The ColumnMetaData struct. A plain footer has a copy too, but that one lacks the statistics. */
  detailsOf(column: Struct, cipher: ModuleCipher): Struct | undefined {
    const module = column.bytes(9);
    if (!module) return column.struct(3);
    const bytes = decryptModule(cipher.key, aadOf(cipher, ModuleType.COLUMN_METADATA), module);
    if (bytes) return readFooterStruct(new ThriftReader(bytes));
    // These bytes were verified with the footer, so only a key that the footer did not use can be at fault.
    const own = ownKeyOf(column);
    if (!own) throw corrupt("the column's metadata cannot be decrypted with the footer key");
    throw denied(
      `the key for ${quote(own.path.join('.'))} in the decryption option is wrong. Correct it, or select() the other columns`,
    );
  }
}
