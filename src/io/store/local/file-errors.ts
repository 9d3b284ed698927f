import { getSystemErrorMap } from 'node:util';
import { type ErrorCode, quote, SpillwayError } from '../../../errors/spillway-error.js';
import type { Action } from '../remote/failure.js';

const CODES: Readonly<Record<string, ErrorCode>> = {
  ENOENT: 'NOT_FOUND',
  ENOTDIR: 'NOT_FOUND',
  EACCES: 'ACCESS_DENIED',
  EPERM: 'ACCESS_DENIED',
  EROFS: 'ACCESS_DENIED',
};

/** Turns a failure of `node:fs` into one of ours. */
export function fileError(cause: unknown, action: Action | 'delete', path: string): SpillwayError {
  if (cause instanceof SpillwayError) return cause;
  const { code = '', errno = 0, message } = cause as NodeJS.ErrnoException;
  // Node's own message names the path of the system call, which may be a temporary file's.
  const reason = getSystemErrorMap().get(errno)?.[1] ?? message;
  return new SpillwayError(CODES[code] ?? 'IO', `Cannot ${action} ${quote(path)}: ${reason}.`, { cause });
}

/** Whether a failure of `node:fs` says that there is nothing at the path. */
export function isMissing(error: unknown): boolean {
  return CODES[(error as NodeJS.ErrnoException).code ?? ''] === 'NOT_FOUND';
}

/** For `catch`: turns a missing file into `undefined`, and rethrows every other failure. */
export function ignoreMissing(error: unknown): undefined {
  if (!isMissing(error)) throw error;
}

/** For `catch`: passes over a call on a descriptor that Node's permission model forbids whatever the file. */
export function ignoreForbidden(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ERR_ACCESS_DENIED') throw error;
}
