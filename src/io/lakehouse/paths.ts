// Turns the paths in a table's metadata into locations that may be read. Whoever can write to a table chooses those
// paths, so a remote table must not lead to a file on this machine, and no table to a web server.
import { isAbsolute, relative } from 'node:path';
import { quote, SpillwayError } from '../../errors/spillway-error.js';
import { describeAddress, locationOf, parseAddress } from '../store/address.js';

/** Where a table's files were when its metadata was written, and where they are now. */
export interface Relocation {
  readonly from: string;
  readonly to: string | URL;
}

/** Two letters or more, so that `C:/data` stays a path. Hadoop writes `file:/data` with one slash. */
const SCHEME = /^([a-z][a-z0-9+.-]+):\//i;
/** With Hadoop's other names for it. */
const S3_SCHEME = /^s3[an]?:\/\//i;

export const isRemote = (location: string): boolean => location.startsWith('s3://');

export const isAbsolutePath = (path: string): boolean => SCHEME.test(path) || isAbsolute(path);

const withoutEndSlash = (path: string): string => path.replace(/(?<=[^/])\/+$/, '');

/** The location that the user gave for a table, as a path or an `s3://` URL that does not end in a slash. */
export function tableLocation(given: string | URL): string {
  const location = typeof given === 'string' ? given.replace(S3_SCHEME, 's3://') : given;
  if (parseAddress(location).store !== 'http') return withoutEndSlash(locationOf(location));
  const name = quote(describeAddress(location));
  throw new SpillwayError('UNSUPPORTED', `${name}: a table must be on disk or on S3. Use a path or an s3:// URL.`);
}

/** One spelling for each place: an `s3://` URL, or a path in place of a `file:` URL. */
export function normalPath(path: string): string {
  return path.replace(S3_SCHEME, 's3://').replace(/^file:(?:\/\/(?:localhost)?)?(?:\/(?=[a-z]:)|(?=\/))/i, '');
}

function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return !isAbsolute(way) && !/^\.\.(?:$|[\\/])/.test(way);
}

/** The rules for the paths of one table. */
export interface PathRules {
  /** Whether its files may be on this machine: anywhere, nowhere, or inside this folder. */
  readonly local: boolean | string;
  readonly relocate: Relocation | undefined;
  /** What to try if a path leads nowhere that can be read. */
  readonly advice?: string | undefined;
}

/** The location of a file that a table's metadata names. */
export function resolvePath(written: string, { local, relocate, advice }: PathRules): string {
  const path = normalPath(written);
  const refusal = (code: 'ACCESS_DENIED' | 'UNSUPPORTED', reason: string): SpillwayError =>
    new SpillwayError(code, `The table names ${quote(describeAddress(path))}, ${reason}. ${advice ?? ''}`.trimEnd());
  const from = relocate && withoutEndSlash(normalPath(relocate.from));
  if (relocate && `${path}/`.startsWith(from === '/' ? from : `${from}/`)) {
    const rest = path.slice(from === '/' ? 0 : from!.length);
    if (/(?:^|[\\/])\.\.(?:$|[\\/])/.test(rest)) throw refusal('ACCESS_DENIED', 'which leads out of relocate.to');
    return tableLocation(relocate.to) + rest;
  }
  if (/^s3:\/\/[\w.-]+\//.test(path)) return path;
  if (SCHEME.test(path)) throw refusal('UNSUPPORTED', 'which is neither on disk nor on S3');
  if (local === true || (local && isInside(local, path))) return path;
  throw refusal('ACCESS_DENIED', 'but a remote table may not name a file on this machine');
}
