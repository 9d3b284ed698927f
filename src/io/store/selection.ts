import picomatch from 'picomatch';

/** Which files below a root belong to a location. Paths are relative to the root, as lists of names. */
export interface Selection {
  /** Whether a selected file can lie in this folder or below it. */
  enters(folder: readonly string[]): boolean;
  includes(file: readonly string[]): boolean;
}

/** Every file that is data, as opposed to `_SUCCESS`, `.part-0.crc` or anything in `_temporary/`. */
export const dataFiles: Selection = {
  enters: (folder) => folder.every(isDataFolder),
  includes: (file) => file.slice(0, -1).every(isDataFolder) && isDataFile(file.at(-1) ?? ''),
};

/** A Hive partition's key may start with an underscore. */
export function isDataFolder(name: string): boolean {
  return !name.startsWith('.') && (!name.startsWith('_') || name.includes('='));
}

/** Consoles mark a folder with a key that ends in a slash, and Hadoop with one that ends in `_$folder$`. */
function isDataFile(name: string): boolean {
  return name !== '' && !/^[._]/.test(name) && !name.endsWith('_$folder$');
}

/** The offset of the first character that makes `path` a glob, or -1. */
export function findWildcard(path: string): number {
  return path.search(/[*?[{]/);
}

/** The data files that match a glob. One that ends in a slash names folders, and selects all that is in them. */
export function matching(glob: string): Selection {
  const pattern = glob.endsWith('/') ? `${glob}**` : glob;
  const matches = compile(pattern);
  const levels = pattern.split('/');
  const firstOpenLevel = levels.findIndex(spansFolders);
  const isBounded = firstOpenLevel === -1;
  const folderMatchers = levels.slice(0, isBounded ? levels.length - 1 : firstOpenLevel).map(compile);
  return {
    enters: (folder) =>
      dataFiles.enters(folder) && folder.every((name, depth) => folderMatchers[depth]?.(name) ?? !isBounded),
    includes: (file) => dataFiles.includes(file) && matches(file.join('/')),
  };
}

/** Whether one level of a glob can stand for several folders: `**`, or the start of `{a/b,c}`. */
function spansFolders(level: string): boolean {
  return level.includes('**') || level.split('{').length !== level.split('}').length;
}

function compile(pattern: string): (path: string) => boolean {
  if (pattern === '') return (path) => path === ''; // Between two slashes of a key. picomatch refuses it.
  // picomatch would read these as parts of a regular expression, but in names such as `data (1)` they are plain text.
  const escaped = pattern.replace(/\\.|[()|+"]/g, (text) => (text.length === 1 ? `\\${text}` : text));
  return picomatch(escaped, { dot: true, nonegate: true, posix: true, windows: false });
}

/** Sorts by the UTF-8 bytes of the names, as S3 lists. JavaScript's own order differs outside the Basic Plane. */
export function inByteOrder<File extends { readonly name: string }>(files: readonly File[]): File[] {
  return files
    .map((file) => ({ file, bytes: Buffer.from(file.name) }))
    .sort((left, right) => Buffer.compare(left.bytes, right.bytes))
    .map(({ file }) => file);
}
