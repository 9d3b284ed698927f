// The reader's callers add the file, row group and column to these. None shows key metadata, which may hold a key.
import { quote, SpillwayError } from '../../../errors/spillway-error.js';
import { corrupt } from '../faults.js';

export function denied(what: string): SpillwayError {
  return new SpillwayError('ACCESS_DENIED', `${what}.`);
}

export function noKeys(part: 'file' | 'column'): SpillwayError {
  const otherwise = part === 'column' ? ', or select() the other columns' : '';
  return denied(`the ${part} is encrypted. Give its keys in the decryption option${otherwise}`);
}

export function missingColumnKey(path: readonly string[], hasKeyFor: boolean): SpillwayError {
  const cause = hasKeyFor ? 'keyFor gave none for it' : 'none is given for it';
  return denied(
    `the column is encrypted with a key of its own, and ${cause}. ` +
      `Add ${quote(path.join('.'))} to columnKeys in the decryption option, or select() the other columns`,
  );
}

/** For a module whose key is known to be right. */
export function changed(what: string): SpillwayError {
  return corrupt(`${what} fails authentication, so the file is damaged or has been changed`);
}
