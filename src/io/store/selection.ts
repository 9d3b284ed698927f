import { GlobMatch } from './glob-match.js';
import { parseGlob } from './glob-syntax.js';

/** Which files below a root belong to a location. Paths are relative to the root, as lists of names. */
export interface FileSelection {
  /** Whether a selected file can lie in this folder or below it. */
  enters(folder: readonly string[]): boolean;
  includes(file: readonly string[]): boolean;
}

/** Every file that is data, as opposed to `_SUCCESS`, `.part-0.crc` or anything in `_temporary/`. */
export const dataFiles: FileSelection = {
  enters: (folder) => folder.every(isDataFolder),
  includes: (file) => file.slice(0, -1).every(isDataFolder) && !isHidden(file.at(-1)!) && !marksFolder(file.at(-1)!),
};

const isHidden = (name: string): boolean => name.startsWith('.') || name.startsWith('_');

/** A Hive partition's key may start with an underscore. */
export function isDataFolder(name: string): boolean {
  return !isHidden(name) || (name.startsWith('_') && name.includes('='));
}

/** Consoles mark a folder with a key that ends in a slash, and Hadoop with one that ends in `_$folder$`. */
function marksFolder(name: string): boolean {
  return name === '' || name.endsWith('_$folder$');
}

/** The offset of the first character that makes `path` a glob, or -1. */
export function findWildcard(path: string): number {
  return path.search(/[*?[{]/);
}

/**
 * The files that match a glob. One that ends in a slash names folders, and selects all the data that is in them. A
 * hidden name matches only where the glob spells out its first character.
 */
export function matching(pattern: string): FileSelection {
  const glob = parseGlob(pattern.endsWith('/') ? `${pattern}**` : pattern);

  function match(names: readonly string[]): GlobMatch {
    const hidden = new Set<number>();
    let offset = 0;
    for (const [depth, name] of names.entries()) {
      if (depth < names.length - 1 ? !isDataFolder(name) : isHidden(name)) hidden.add(offset);
      offset += name.length + 1;
    }
    return new GlobMatch(glob, names.join('/'), hidden);
  }

  return {
    enters: (folder) => match([...folder, '']).isPrefix,
    includes: (file) => !marksFolder(file.at(-1)!) && match(file).isWhole,
  };
}

const BEYOND_BASIC_PLANE = /[\ud800-\udfff]/;

/** Compares by UTF-8 bytes, as S3 lists. JavaScript's own order differs outside the Basic Plane. */
export function compareNames(left: string, right: string): number {
  if (BEYOND_BASIC_PLANE.test(left) || BEYOND_BASIC_PLANE.test(right))
    return Buffer.compare(Buffer.from(left), Buffer.from(right));
  return left < right ? -1 : Number(left > right);
}
