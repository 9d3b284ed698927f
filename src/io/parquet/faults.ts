import { SpillwayError } from '../../errors.js';

// The reader's callers add the file, row group and column to these.

export function corrupt(what: string, options?: { cause: unknown }): SpillwayError {
  return new SpillwayError('CORRUPT_DATA', `${what}.`, options);
}

export function unsupported(what: string): SpillwayError {
  return new SpillwayError('UNSUPPORTED', `${what}.`);
}
