// An Avro object container file is a header and then any number of blocks. Counts and sizes are zigzag varints.
//
//   The header:  | "Obj" 1 | metadata: a map of bytes | sync marker: 16 bytes |
//   A block:     | count of records | size | the records, compressed together | sync marker |
import { SpillwayError } from '../../errors/spillway-error.js';
import { formatSize, MIB } from '../../memory/sizes.js';

export const MAGIC = Buffer.from('Obj\x01', 'latin1');
export const SYNC_BYTES = 16;
export const LONGEST_VARINT = 10;
export const SCHEMA_KEY = 'avro.schema';
export const CODEC_KEY = 'avro.codec';

/** Most writers end a block at 64 KB, but some put a whole file in one. */
export const MAX_BLOCK = 128 * MIB;
/** How deeply a schema, or a value of a recursive schema, may nest. */
export const MAX_DEPTH = 128;

export function corrupt(problem: string, cause?: unknown): SpillwayError {
  return new SpillwayError('CORRUPT_DATA', `The Avro file is damaged: ${problem}.`, cause ? { cause } : undefined);
}

export function overLimit(problem: string): SpillwayError {
  return new SpillwayError('LIMIT_EXCEEDED', `The Avro file has ${problem}.`);
}

export function blockTooLarge(): SpillwayError {
  return overLimit(`a block of more than ${formatSize(MAX_BLOCK)}`);
}
