import { SpillwayError } from '../../../errors/spillway-error.js';
import type { ByteRange } from '../../store/store.js';
import { aadOf, decryptModule, type ModuleCipher, type ModuleType } from '../encryption/modules.js';
import { MAGIC } from '../format.js';
import type { FileMetadata } from '../metadata/metadata.js';
import { OutOfBytes, type Struct, ThriftReader } from '../metadata/thrift.js';

// A file can be read without its indexes and filters, so one that is damaged is treated as absent.

/** The range that the footer gives for an optional part, if it lies among the file's data. */
export function optionalRange({ dataEnd }: FileMetadata, start = 0, length = 0): ByteRange | undefined {
  return start >= MAGIC.length && length > 0 && start + length <= dataEnd ? { start, end: start + length } : undefined;
}

/** The plaintext of an optional part. Without a cipher, that is its bytes as they are. */
export function optionalModule(
  bytes: Buffer | undefined,
  cipher: ModuleCipher | undefined,
  type: ModuleType,
): Buffer | undefined {
  return bytes && cipher ? decryptModule(cipher.key, aadOf(cipher, type), bytes) : bytes;
}

/** The struct at the start of some bytes, and how many of them it takes. */
export function optionalStruct(bytes: Buffer | undefined): { struct: Struct; length: number } | undefined {
  if (!bytes) return undefined;
  const reader = new ThriftReader(bytes);
  try {
    return { struct: reader.struct(), length: reader.position };
  } catch (error) {
    if (error instanceof OutOfBytes || error instanceof SpillwayError) return undefined;
    throw error;
  }
}
