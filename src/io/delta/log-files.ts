// Finds the files that make up one version of a Delta table: the newest whole checkpoint, and the commits after it.
import { quote, SpillwayError } from '../../errors/spillway-error.js';
import { damaged } from '../lakehouse/shapes.js';
import type { TableStore } from '../lakehouse/table-store.js';
import { DELTA_LOG } from '../store/table-formats.js';
import { groupBy } from '../table/members.js';

/** A commit, or a part of a checkpoint. */
export interface LogFile {
  readonly location: string;
  readonly size: number;
}

export interface VersionedFile extends LogFile {
  readonly version: number;
  readonly modified: number;
}

export interface LogSegment {
  readonly version: number;
  /** Its parts. There are none if the commits start from version 0. */
  readonly checkpoint: readonly LogFile[];
  readonly commits: readonly VersionedFile[];
  /** The commit of this version, unless only its checkpoint is left. */
  readonly last: VersionedFile | undefined;
}

/** What a log's folder holds, in the order of the versions. */
export interface LogListing {
  readonly commits: readonly VersionedFile[];
  /** Each has all its parts. */
  readonly checkpoints: readonly (readonly VersionedFile[])[];
}

export const LAST_CHECKPOINT = '_last_checkpoint';

const COMMIT = /^(\d{20})\.json$/;
/** A single file, one of several parts, or a file with a name of its own, which may refer to sidecars. */
const CHECKPOINT = /^(\d{20})\.checkpoint\.(?:parquet|\d{10}\.(\d{10})\.parquet|[\da-f-]{36}\.(?:json|parquet))$/i;
/** A listing beside writers may miss one commit and yet show the next, so one with a gap is made up to so many times. */
const MOST_LISTINGS = 3;

export const versionName = (version: number): string => String(version).padStart(20, '0');

/** The log from one version on. */
export async function listLog(store: TableStore, root: string, from = 0): Promise<LogListing> {
  const folder = `${root}/${DELTA_LOG}`;
  const commits: VersionedFile[] = [];
  const parts: (VersionedFile & { readonly set: string; readonly count: number })[] = [];
  for await (const { name, size, modified } of store.entries(folder, from > 0 ? versionName(from) : '')) {
    const [, digits, count] = COMMIT.exec(name) ?? CHECKPOINT.exec(name) ?? [];
    const file = { location: `${folder}/${name}`, size, modified, version: Number(digits) };
    if (!Number.isSafeInteger(file.version)) continue;
    if (COMMIT.test(name)) commits.push(file);
    // A writer that could not finish may have left an empty file.
    else if (size > 0) parts.push({ ...file, set: count ? `${digits} ${count}` : name, count: Number(count ?? 1) });
  }
  const inOrder = (left: LogFile, right: LogFile): number => (left.location < right.location ? -1 : 1);
  const sets = [...groupBy(parts.sort(inOrder), ({ set }) => set).values()];
  return { commits: commits.sort(inOrder), checkpoints: sets.filter((set) => set.length === set[0]!.count) };
}

function newestIn({ commits, checkpoints }: LogListing): number {
  return Math.max(commits.at(-1)?.version ?? -1, checkpoints.at(-1)?.[0]?.version ?? -1);
}

/** The files of a version, or else the first commit that it would need and that is not there. */
function segmentIn(listing: LogListing, version: number): LogSegment | number {
  const checkpoint = listing.checkpoints.findLast(([part]) => part!.version <= version) ?? [];
  const first = (checkpoint[0]?.version ?? -1) + 1;
  const commits = listing.commits.filter((commit) => first <= commit.version && commit.version <= version);
  const gap = commits.findIndex((commit, place) => commit.version !== first + place);
  if (first + commits.length <= version) return first + (gap < 0 ? commits.length : gap);
  return { version, checkpoint, commits, last: listing.commits.findLast((commit) => commit.version === version) };
}

/** The version that `_last_checkpoint` points to, which may be stale. */
async function hintedVersion(store: TableStore, root: string): Promise<number> {
  const text = await store.hint(`${root}/${DELTA_LOG}/${LAST_CHECKPOINT}`);
  return Number(/"version"\s*:\s*(\d{1,15})\b/.exec(text ?? '')?.[1] ?? 0);
}

/** The files of a version, by default the newest. Undefined if there is no table. */
export async function findSegment(store: TableStore, root: string, wanted?: number): Promise<LogSegment | undefined> {
  const hinted = await hintedVersion(store, root);
  let from = hinted <= (wanted ?? Infinity) ? hinted : 0;
  for (let listings = 1; ; listings++, from = 0) {
    const listing = await listLog(store, root, from);
    const newest = newestIn(listing);
    const segment = (wanted ?? 0) <= newest ? segmentIn(listing, wanted ?? newest) : undefined;
    if (typeof segment === 'object') return segment;
    if (from > 0 || (segment !== undefined && listings < MOST_LISTINGS)) continue;
    if (newest < 0) return undefined;
    const table = quote(root);
    if (segment === undefined)
      throw new SpillwayError('NOT_FOUND', `${table} has no version ${wanted}. Its newest is ${newest}.`);
    const oldest = listing.checkpoints.find(([part]) => part!.version > (wanted ?? Infinity))?.[0]?.version;
    if (oldest === undefined) throw damaged(`The log of ${table} lacks the commit of version ${segment}`);
    throw new SpillwayError(
      'NOT_FOUND',
      `The log of ${table} no longer has version ${wanted}. It has version ${oldest}.`,
    );
  }
}
