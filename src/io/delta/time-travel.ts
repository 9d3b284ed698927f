// The version that a Delta table had at some time. A commit's time is that of its file, unless the table records it.
import { quote } from '../../errors/spillway-error.js';
import { asCount } from '../lakehouse/shapes.js';
import { tooEarly } from '../lakehouse/snapshot.js';
import type { TableStore } from '../lakehouse/table-store.js';
import { commitInfoOf, type DeltaLog } from './log.js';
import { type LogFile, listLog } from './log-files.js';
import { isEnabled } from './metadata.js';

export const recordsTimes = ({ protocol, metadata }: DeltaLog): boolean =>
  (protocol.writerFeatures?.includes('inCommitTimestamp') ?? false) &&
  isEnabled(metadata, 'delta.enableInCommitTimestamps');

/** The time that a commit has recorded, in milliseconds. */
export async function recordedTime(store: TableStore, commit: LogFile): Promise<number> {
  const time = (await commitInfoOf(store, commit))?.inCommitTimestamp;
  return asCount(time, `The inCommitTimestamp of ${quote(commit.location)}`);
}

/** The last version up to that of `newest` that was committed no later than `time`, in milliseconds. */
export async function versionAt(store: TableStore, newest: DeltaLog, time: number): Promise<number> {
  const listing = await listLog(store, newest.root);
  // Once the first commits have expired, those before the first checkpoint no longer make a version.
  const oldest = listing.commits[0]?.version === 0 ? 0 : (listing.checkpoints[0]?.[0]?.version ?? 0);
  const commits = listing.commits.filter(({ version }) => oldest <= version && version <= newest.version);
  const enabledAt = Number(newest.metadata.properties.get('delta.inCommitTimestampEnablementVersion') ?? 0);
  const firstRecorded = recordsTimes(newest) ? enabledAt : Infinity;
  const [older, recorded] = [
    commits.filter(({ version }) => version < firstRecorded),
    commits.filter(({ version }) => version >= firstRecorded),
  ];
  let [low, high] = [0, recorded.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((await recordedTime(store, recorded[middle]!)) > time) high = middle;
    else low = middle + 1;
  }
  // The times of files need not ascend, and no commit came before an earlier one.
  const later = older.findIndex(({ modified }) => modified > time);
  const found = recorded[low - 1] ?? older[(later < 0 ? older.length : later) - 1];
  if (found) return found.version;
  const first = older[0]?.modified ?? (recorded[0] && (await recordedTime(store, recorded[0])));
  throw tooEarly(quote(newest.root), time, first);
}
