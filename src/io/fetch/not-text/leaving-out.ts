import { quote } from '../../../errors/spillway-error.js';
import type { FilePath, Files } from '../../store/store.js';
import { isNamedAsSidecar } from './sidecars.js';

/** With the one before it, if it only names the compression. One that is all digits counts parts or days. */
const EXTENSION = /(?:\.[a-z]{1,7}\.(?:gz|gzip|zst|zstd)|\.[a-z]\w*)$/i;
/** Files that the glob should leave out as well. */
const NOT_DATA = new RegExp(
  '\\.(?:metadata|crc|parquet|orc|avro|arrows?|feather|xls[xmb]?|db|sqlite3?|docx?|pdf|md|html?|xml|png|jpe?g|gif|' +
    'bz2|xz|lz4|snappy|lzo|lzo_deflate|deflate|lzma|br|zip|7z|rar|tgz|tar(?:\\.\\w+)?)$',
  'i',
);
/** A longer list would be no help to anyone. */
const MOST_ENDINGS = 4;

/** How to read a table's other files without one of them. It is empty if there are no others that may be text. */
export function leavingOut(unwanted: FilePath, files: Files<FilePath>): string {
  const endings = new Set<string>();
  const roots = new Set<string | undefined>();
  for (const file of files) {
    if (file.name === unwanted.name || NOT_DATA.test(file.name) || isNamedAsSidecar(file.name)) continue;
    endings.add(EXTENSION.exec(file.name)?.[0] ?? (/\d$/.test(file.name) ? '[0-9]' : ''));
    roots.add(rootOf(file));
  }
  if (endings.size === 0) return '';
  const [root] = roots;
  const name = unwanted.name.replace(/\d$/, '[0-9]');
  const isSeparable = endings.size <= MOST_ENDINGS && ![...endings].some((ending) => name.endsWith(ending));
  if (!isSeparable || root === undefined || roots.size > 1)
    return 'To read the other files, move this one away, or pass a glob or an array of paths that leaves it out.';
  const ending = endings.size > 1 ? `{${[...endings].sort().join(',')}}` : [...endings][0];
  const glob = `${root.replace(/[*?[{]/g, '[$&]')}**/*${ending}`;
  return `To read the other files, pass a glob that leaves it out, such as ${quote(glob)}.`;
}

/** The folder that was listed to find a file, if a glob could list it. */
function rootOf({ name, folders }: FilePath): string | undefined {
  if (/^https?:/i.test(name) || name.includes('\\')) return undefined;
  const names = name.split('/');
  return names
    .slice(0, -1 - folders.length)
    .map((folder) => `${folder}/`)
    .join('');
}
