// Finds and reads the metadata of an Iceberg table that is opened without a catalog.
import { gunzipSync } from 'node:zlib';
import { quote, SpillwayError } from '../../errors/spillway-error.js';
import { formatSize } from '../../memory/sizes.js';
import { parseJson } from '../lakehouse/json.js';
import { damaged } from '../lakehouse/shapes.js';
import { bytesOf, type TableStore } from '../lakehouse/table-store.js';
import type { StoredFile } from '../store/store.js';
import { ICEBERG_LOG } from '../store/table-formats.js';

/** As Hadoop tables name it, or as catalogs do. */
const METADATA_FILE = /^(?:v(\d+)|(\d+)-.+?)(?:\.gz)?\.metadata\.json(?:\.gz)?$/;
const ENDINGS = ['.metadata.json', '.gz.metadata.json'];
/** Parsed JSON takes about so many times the room of its text, beside which it is held for a moment. */
const PARSED_SIZE = 3;

async function ifPresent(store: TableStore, stem: string): Promise<StoredFile | undefined> {
  for (const ending of ENDINGS) {
    const file = await store.ifPresent(stem + ending);
    if (file) return file;
  }
  return undefined;
}

/** The file that `version-hint.text` names, or a later one, since the hint is written after the commit. */
async function hinted(store: TableStore, folder: string): Promise<StoredFile | undefined> {
  const hint = (await store.hint(`${folder}/version-hint.text`))?.trim().replace(/(?:\.gz)?\.metadata\.json$/, '');
  if (!hint || !/^[\w-]+$/.test(hint)) return undefined;
  if (!/^v?\d{1,15}$/.test(hint)) return ifPresent(store, `${folder}/${hint}`);
  let newest: StoredFile | undefined;
  for (let version = Number(hint.replace('v', '')); ; version++) {
    const file = await ifPresent(store, `${folder}/v${version}`);
    if (!file) return newest;
    newest = file;
  }
}

async function newestIn(store: TableStore, root: string, folder: string): Promise<StoredFile> {
  let newest: { version: number; names: string[] } = { version: -1, names: [] };
  for await (const { name } of store.entries(folder)) {
    const [, hadoop, numbered] = METADATA_FILE.exec(name) ?? [];
    const version = Number(hadoop ?? numbered);
    if (version > newest.version) newest = { version, names: [] };
    if (version === newest.version) newest.names.push(name);
  }
  const [name, other] = newest.names.sort();
  if (!name)
    throw new SpillwayError(
      'NOT_FOUND',
      `${quote(root)} is not an Iceberg table: it has no *.metadata.json in metadata/.`,
    );
  if (!other) return store.lookUp(`${folder}/${name}`);
  throw new SpillwayError(
    'UNSUPPORTED',
    `Only its catalog knows whether ${quote(name)} or ${quote(other)} is the current metadata of ${quote(root)}. ` +
      'Open the table through the catalog, or give the path of one of them.',
  );
}

/** The metadata file that a location is, or the newest one in the table's folder. */
export async function findMetadataFile(store: TableStore, location: string): Promise<StoredFile> {
  if (/\.json(?:\.gz)?$/.test(location)) return store.lookUp(location);
  const folder = `${location}/${ICEBERG_LOG}`;
  return (await hinted(store, folder)) ?? newestIn(store, location, folder);
}

export async function readMetadataFile(store: TableStore, file: StoredFile): Promise<unknown> {
  const most = Math.floor(store.context.budget.fairShare() / PARSED_SIZE);
  const tooLarge = (): SpillwayError =>
    new SpillwayError(
      'OUT_OF_MEMORY',
      `The metadata has over ${formatSize(most)}. Raise the memory budget, or expire old snapshots.`,
    );
  if (file.size > most) throw tooLarge();
  const stored = await bytesOf(file);
  let bytes = stored;
  try {
    if (stored[0] === 0x1f && stored[1] === 0x8b) bytes = gunzipSync(stored, { maxOutputLength: most });
  } catch (error) {
    throw error instanceof RangeError ? tooLarge() : damaged('The file is not valid gzip');
  }
  return parseJson(new TextDecoder().decode(bytes));
}
