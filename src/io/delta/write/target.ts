// A Delta table as a destination. A commit creates the log's next file, which only one writer can.

import { randomUUID } from 'node:crypto';
import { quote, SpillwayError } from '../../../errors/spillway-error.js';
import { Region } from '../../../memory/region.js';
import type { Schema } from '../../../types/data-type.js';
import { stringifyJson } from '../../lakehouse/json.js';
import { tableLocation } from '../../lakehouse/paths.js';
import { asLong, type JsonObject } from '../../lakehouse/shapes.js';
import { ignoring, type TableStore } from '../../lakehouse/table-store.js';
import { overwrites, type TableWriteSettings } from '../../lakehouse/write/options.js';
import type {
  CommitContext,
  DataLayout,
  SharedCommit,
  TableChange,
  TableState,
  WriteTarget,
} from '../../lakehouse/write/target.js';
import type { CommitOutcome } from '../../store/folder.js';
import { DELTA_LOG } from '../../store/table-formats.js';
import { commitInfoOf, type DeltaLog, readLog, tableIdOf } from '../log.js';
import { versionName } from '../log-files.js';
import { type DeltaMetadata, parseMetadata } from '../metadata.js';
import { replayFiles } from '../replay.js';
import { recordedTime, recordsTimes } from '../time-travel.js';
import { wantsCheckpoint, writeCheckpoint } from './checkpoint.js';
import { addActions, removeActions } from './file-actions.js';
import { DATA_EXTENSION, deltaLayout } from './layout.js';
import { newTable } from './new-table.js';

const MODE_NAMES = {
  error: 'ErrorIfExists',
  append: 'Append',
  overwrite: 'Overwrite',
  overwritePartitions: 'Overwrite',
};

const PARTITION_FOLDERS = /(?:\/[^/=]+=[^/]*)+$/;

/** Whether a file in a folder without a log may be that of a write which is creating a table there, or was killed. */
const isUncommitted = (path: string): boolean =>
  path.endsWith(DATA_EXTENSION) &&
  path
    .split('/')
    .slice(0, -1)
    .every((name) => name.includes('='));

/** The version that a commit builds on. Without a log it is the one before the first, and has the actions that make the table. */
interface Base {
  readonly log: DeltaLog | undefined;
  readonly metadata: DeltaMetadata;
  readonly layout: DataLayout;
  readonly firstActions: readonly JsonObject[];
}

export class DeltaTarget implements WriteTarget {
  readonly label: string;
  readonly shared: SharedCommit | undefined;
  readonly #root: string;
  readonly #settings: TableWriteSettings;
  /** In each of this write's attempts, and in no other commit. */
  readonly #id: string;
  /** The versions that an attempt may have become, and that have not been looked at. */
  #unchecked = { first: 0, last: -1 };

  constructor(location: string | URL, settings: TableWriteSettings, shared?: SharedCommit) {
    this.shared = shared;
    this.#id = shared?.id ?? randomUUID();
    if (shared) this.#unchecked = { first: Number(shared.after) + 1, last: Infinity };
    this.#root = this.label = tableLocation(location);
    this.#settings = settings;
  }

  async load(store: TableStore): Promise<TableState | undefined> {
    const log = await readLog(store, this.#root);
    if (!log) return undefined;
    const { protocol, metadata } = log;
    const layout = deltaLayout(this.#root, protocol, metadata, this.#settings);
    return this.#stateOf({ log, metadata, layout, firstActions: [] }, await tableIdOf(log));
  }

  async create(schema: Schema): Promise<TableState> {
    const { protocol, metaData } = newTable(schema, this.#settings.partitionBy ?? []);
    const metadata = parseMetadata(metaData, protocol);
    const layout = deltaLayout(this.#root, protocol, metadata, this.#settings);
    return this.#stateOf({ log: undefined, metadata, layout, firstActions: [{ protocol }, { metaData }] }, metadata.id);
  }

  /** A log would hide the files that are there, and VACUUM would then delete them. */
  async checkVacant(context: CommitContext): Promise<void> {
    const refusal = (finding: string): SpillwayError =>
      new SpillwayError(
        'ALREADY_EXISTS',
        `${quote(this.#root)} is not a Delta table, and ${finding}. Choose an empty folder.`,
      );
    const above = this.#root.replace(PARTITION_FOLDERS, '');
    if (above !== this.#root && (await readLog(context.store, above).catch(ignoring('ACCESS_DENIED'))))
      throw refusal(`is a partition of ${quote(above)}`);
    const folder = await context.folder(this.#root);
    const other = (await folder.isFile()) ? this.#root : (await folder.list()).find((path) => !isUncommitted(path));
    if (other !== undefined) throw refusal(`has other data, such as ${quote(other)}`);
  }

  #stateOf(base: Base, tableId: string): TableState {
    const { log, metadata, layout } = base;
    const version = log?.version ?? -1;
    return {
      tableId,
      version: String(version),
      exists: log !== undefined,
      layout,
      transactionOf(appId) {
        const transaction = log?.transactions.get(appId);
        return transaction && asLong(transaction.version, "A transaction's version");
      },
      async holdsData(store) {
        for await (const files of log
          ? replayFiles(store, log, { kinds: ['add'], wants: (name) => name !== 'stats' })
          : [])
          if (files.length > 0) return true;
        return false;
      },
      includesAttempt: async (store) => {
        for (const range = this.#unchecked; range.first <= Math.min(range.last, version); range.first++) {
          const { name, size } = await store.lookUp(`${this.#root}/${this.#commitPath(range.first)}`);
          if ((await commitInfoOf(store, { location: name, size }))?.txnId === this.#id) return true;
        }
        return false;
      },
      commit: (context, change) => this.#commit(context, base, change),
      maintain: async (context) => {
        if (wantsCheckpoint(metadata, version + 1))
          await writeCheckpoint(context, (await readLog(context.store, this.#root, { version: version + 1 }))!);
      },
    };
  }

  #commitPath(version: number): string {
    return `${DELTA_LOG}/${versionName(version)}.json`;
  }

  async #commit(context: CommitContext, base: Base, change: TableChange): Promise<CommitOutcome> {
    const { account } = context.store.context.scan;
    using text = new Region(account);
    let length = 0;
    for await (const actions of this.#actions(context.store, base, change)) {
      const bytes = Buffer.from(actions.map((action) => `${stringifyJson(action)}\n`).join(''));
      account.heap.write(text.grow(length + bytes.length, length) + length, bytes);
      length += bytes.length;
    }
    const folder = await context.folder(this.#root);
    const version = (base.log?.version ?? -1) + 1;
    if (!this.shared) this.#unchecked = { first: version, last: version };
    return await folder.create(this.#commitPath(version), account.heap.bytes(text.address, length));
  }

  async *#actions(
    store: TableStore,
    { log, metadata, layout, firstActions }: Base,
    change: TableChange,
  ): AsyncGenerator<readonly JsonObject[]> {
    const { mode, transaction } = change;
    const now = Date.now();
    const partitionBy = JSON.stringify(metadata.partitionColumns.map(({ name }) => name));
    const commitInfo = {
      ...(log &&
        recordsTimes(log) && {
          inCommitTimestamp: Math.max(now, log.last ? (await recordedTime(store, log.last)) + 1 : 0),
        }),
      timestamp: now,
      operation: 'WRITE',
      operationParameters: { mode: MODE_NAMES[mode], partitionBy },
      readVersion: log?.version,
      isBlindAppend: !overwrites(mode),
      engineInfo: 'spillway',
      txnId: this.#id,
    };
    yield [{ commitInfo }, ...firstActions, ...(transaction ? [{ txn: { ...transaction, lastUpdated: now } }] : [])];
    if (log) yield* removeActions(store, log, change, now);
    for (const action of addActions(metadata, layout, change, now)) yield [action];
  }
}
