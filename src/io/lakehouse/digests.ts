import { hash } from 'node:crypto';

/** About what an entry of a `Map` from a digest to a number takes on the JavaScript heap. */
export const DIGEST_ENTRY_BYTES = 112;

/** Stands for a path, which may be long, as the key of a `Map`. No two paths have the same one. */
export function digestOf(path: string): string {
  return hash('sha256', path, 'binary');
}
