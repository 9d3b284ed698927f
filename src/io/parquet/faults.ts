import { SpillwayError } from '../../errors/spillway-error.js';
import { type DataType, typeName } from '../../types/data-type.js';

// The reader's callers add the file, row group and column to these.

export function corrupt(what: string, options?: { cause: unknown }): SpillwayError {
  return new SpillwayError('CORRUPT_DATA', `${what}.`, options);
}

export function unsupported(what: string): SpillwayError {
  return new SpillwayError('UNSUPPORTED', `${what}.`);
}

export function timestampOverflow(type: DataType): SpillwayError {
  return new SpillwayError(
    'OVERFLOW',
    `a value does not fit ${typeName(type)} exactly. Use the schema option to choose another unit: ` +
      '"timestamp" reaches far dates, and "timestamp(ns)" keeps nanoseconds. If it needs both, "binary" gives its 12 bytes.',
  );
}
