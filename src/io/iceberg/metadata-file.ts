// Finds and reads the metadata of an Iceberg table that is opened without a catalog.
import { basename } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { locate, quote, SpillwayError } from '../../errors/spillway-error.js';
import { formatSize } from '../../memory/sizes.js';
import { parseJson } from '../lakehouse/json.js';
import { damaged, memberOf } from '../lakehouse/shapes.js';
import { bytesOf, ignoring, type TableStore } from '../lakehouse/table-store.js';
import type { StoredFile } from '../store/store.js';
import { ICEBERG_LOG } from '../store/table-formats.js';

/** As Hadoop tables name it, or as catalogs do. */
const METADATA_FILE = /^(?:v(\d+)|(\d+)-.+?)(?:\.gz)?\.metadata\.json(?:\.gz)?$/;
const ENDINGS = ['.metadata.json', '.gz.metadata.json'];
/** Parsed JSON takes about so many times the room of its text, beside which it is held for a moment. */
const PARSED_SIZE = 3;

interface ListedMetadata {
  readonly name: string;
  readonly version: number;
  readonly modified: number;
}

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

/** The metadata files among the names before `end`, from the lowest version on. */
async function listMetadata(store: TableStore, folder: string, end = '\uffff'): Promise<ListedMetadata[]> {
  const files: ListedMetadata[] = [];
  for await (const { name, modified } of store.entries(folder)) {
    if (name >= end) break;
    const [, hadoop, numbered] = METADATA_FILE.exec(name) ?? [];
    if (hadoop ?? numbered) files.push({ name, modified, version: Number(hadoop ?? numbered) });
  }
  return files.sort((left, right) => left.version - right.version);
}

function undecided(root: string, name: string, other: string): SpillwayError {
  return new SpillwayError(
    'UNSUPPORTED',
    `Only its catalog knows whether ${quote(name)} or ${quote(other)} is the current metadata of ${quote(root)}. ` +
      'Open the table through the catalog, or give the path of one of them.',
  );
}

function highestOf(files: readonly ListedMetadata[], root: string): string {
  const [highest, before] = [files.at(-1), files.at(-2)];
  if (!highest)
    throw new SpillwayError(
      'NOT_FOUND',
      `${quote(root)} is not an Iceberg table: it has no *.metadata.json in metadata/. Plain files are read by scanParquet, and Delta by scanDelta.`,
    );
  if (before?.version === highest.version) throw undecided(root, before.name, highest.name);
  return highest.name;
}

/** The metadata file that a location is, or the newest one in the table's folder, and its JSON. */
export async function loadMetadata(store: TableStore, location: string): Promise<readonly [StoredFile, unknown]> {
  const read = async (file: StoredFile): Promise<[StoredFile, unknown]> => [
    file,
    await readMetadataFile(store, file).catch((error: unknown) => Promise.reject(locate(error, quote(file.name)))),
  ];
  if (/\.json(?:\.gz)?$/.test(location)) return read(await store.lookUp(location));
  const folder = `${location}/${ICEBERG_LOG}`;
  const hint = await hinted(store, folder);
  // Beside a hint, only the files of a catalog matter, whose names start with zeros.
  const files = hint
    ? ((await listMetadata(store, folder, '1').catch(ignoring('ACCESS_DENIED'))) ?? [])
    : await listMetadata(store, folder);
  const [file, json] = await read(hint ?? (await store.lookUp(`${folder}/${highestOf(files, location)}`)));

  // Numbers start again if a table is dropped and made anew in its folder, or if a catalog takes it over.
  const [name, latest] = [
    basename(file.name),
    files.sort((left, right) => left.modified - right.modified).at(-1)?.name,
  ];
  if (latest === undefined || latest === name) return [file, json];
  const [, other] = (await read(await store.lookUp(`${folder}/${latest}`)).catch(ignoring('CORRUPT_DATA'))) ?? [];
  const startedAgain =
    memberOf(other, 'table-uuid') !== memberOf(json, 'table-uuid') || name.startsWith('v') !== latest.startsWith('v');
  if (startedAgain && Number(memberOf(other, 'last-updated-ms')) > Number(memberOf(json, 'last-updated-ms')))
    throw undecided(location, name, latest);
  return [file, json];
}

async function readMetadataFile(store: TableStore, file: StoredFile): Promise<unknown> {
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
