import { SpillwayError } from '../../errors/spillway-error.js';

// The reader adds the file's name to these.

export function corrupt(what: string, options?: { cause: unknown }): SpillwayError {
  return new SpillwayError('CORRUPT_DATA', `${what}.`, options);
}

export function cutShort(): SpillwayError {
  return corrupt('It ends before its Arrow data does. It was cut short, or its writer was not closed');
}

export function unsupported(what: string): SpillwayError {
  return new SpillwayError('UNSUPPORTED', `${what}.`);
}
