// An Iceberg table as a destination. The catalog applies a commit only if the main branch is still where it was.

import { createHash, randomUUID } from 'node:crypto';
import { quote, SpillwayError } from '../../../errors/spillway-error.js';
import type { Schema } from '../../../types/data-type.js';
import { damaged, memberOf } from '../../lakehouse/shapes.js';
import type { TableStore } from '../../lakehouse/table-store.js';
import type { TableWriteSettings } from '../../lakehouse/write/options.js';
import { checkPartitioning } from '../../lakehouse/write/partitioning.js';
import type {
  CommitContext,
  SharedCommit,
  TableChange,
  TableState,
  WriteTarget,
} from '../../lakehouse/write/target.js';
import type { CommitOutcome } from '../../store/folder.js';
import { CatalogClient, type CatalogContext, type LoadedTable } from '../catalog/client.js';
import type { IcebergTable } from '../catalog/options.js';
import { manifestsOf } from '../manifests.js';
import { MAIN_BRANCH } from '../metadata.js';
import { fromCatalog } from '../table.js';
import { createRequest, creationUpdates } from './new-table.js';
import { SnapshotWriter } from './snapshot-writer.js';
import { type WritableTable, writable } from './writable-table.js';

/** A transaction is a property of the table, which outlasts the expiry of its snapshot. */
const transactionProperty = (appId: string): string => `spillway.transaction.${appId}`;

export class IcebergTarget implements WriteTarget {
  readonly label: string;
  readonly shared: SharedCommit | undefined;
  readonly #table: IcebergTable;
  readonly #settings: TableWriteSettings;
  readonly #client: CatalogClient;
  /** The same in each of this write's attempts. */
  readonly #snapshotId: bigint;
  /** The last attempt, if the catalog said that it lost. A proxy that repeats a request can say so of one that was applied. */
  #lost: SnapshotWriter | undefined;

  constructor(table: IcebergTable, settings: TableWriteSettings, context: CatalogContext, shared?: SharedCommit) {
    this.shared = shared;
    this.#snapshotId =
      createHash('sha256')
        .update(shared?.id ?? randomUUID())
        .digest()
        .readBigUInt64BE() >> 1n;
    this.label = table.label;
    this.#table = table;
    this.#settings = settings;
    this.#client = new CatalogClient(table, context);
  }

  async load(store: TableStore): Promise<TableState | undefined> {
    const loaded = await this.#client.load();
    if (loaded) store.vended = loaded.storage;
    return loaded && this.#stateOf(loaded, true);
  }

  /** An empty table appears at once where the catalog cannot stage one, or where other processes must find it. */
  async create(schema: Schema): Promise<TableState> {
    const { partitionBy = [] } = this.#settings;
    const request = createRequest(schema, partitionBy);
    checkPartitioning(partitionBy, this.#settings, String);
    let isStaged = !this.shared;
    const created = await this.#client.create(request, isStaged).catch((error: unknown) => {
      if (!(isStaged && error instanceof SpillwayError && error.code === 'UNSUPPORTED')) throw error;
      isStaged = false;
      return this.#client.create(request, false);
    });
    const loaded = created ?? (await this.#client.load());
    if (loaded) return this.#stateOf(loaded, !(created && isStaged));
    throw new SpillwayError('CONFLICT', `The table ${quote(this.label)} was created and dropped during this write.`);
  }

  #stateOf(loaded: LoadedTable, exists: boolean): TableState {
    const table = writable(fromCatalog(this.#table, loaded), this.#settings);
    const { metadata, paths, layout } = table;
    const { current } = metadata;
    return {
      tableId: metadata.id,
      version: String(current?.id),
      exists,
      layout,
      transactionOf(appId) {
        const version = metadata.properties.get(transactionProperty(appId));
        if (version === undefined || /^\d+$/.test(version)) return version === undefined ? undefined : BigInt(version);
        throw damaged(`The property ${quote(transactionProperty(appId))} is not a number`);
      },
      async holdsData(store) {
        for await (const { hasDeletes, liveFiles } of current ? manifestsOf(store, current, paths) : [])
          if (!hasDeletes && liveFiles !== 0) return true;
        return false;
      },
      includesAttempt: async () => {
        if (metadata.snapshot(this.#snapshotId)) return true;
        await this.#lost?.discard();
        return false;
      },
      commit: (context, change) => this.#commit(context, table, exists, change),
    };
  }

  async #commit(
    context: CommitContext,
    table: WritableTable,
    exists: boolean,
    change: TableChange,
  ): Promise<CommitOutcome> {
    const { metadata } = table;
    const { transaction } = change;
    const requirements = [
      { type: 'assert-table-uuid', uuid: metadata.json['table-uuid'] },
      { type: 'assert-ref-snapshot-id', ref: MAIN_BRANCH, 'snapshot-id': metadata.current?.id ?? null },
      { type: 'assert-current-schema-id', 'current-schema-id': metadata.schemaId },
      { type: 'assert-default-spec-id', 'default-spec-id': metadata.specId },
    ];
    // Setting a branch replaces all of it, its rules for retention included.
    const branch = {
      ...Object(memberOf(metadata.json.refs, MAIN_BRANCH)),
      type: 'branch',
      'snapshot-id': this.#snapshotId,
    };
    const writer = new SnapshotWriter(context, table, change, this.#snapshotId);
    try {
      const updates = [
        ...(exists ? [] : creationUpdates(metadata)),
        { action: 'add-snapshot', snapshot: await writer.write() },
        { action: 'set-snapshot-ref', 'ref-name': MAIN_BRANCH, ...branch },
        ...(transaction
          ? [
              {
                action: 'set-properties',
                updates: { [transactionProperty(transaction.appId)]: String(transaction.version) },
              },
            ]
          : []),
      ];
      const outcome = await this.#client.commit(exists ? requirements : [{ type: 'assert-create' }], updates);
      this.#lost = outcome === 'lost' ? writer : undefined;
      return outcome;
    } catch (error) {
      await writer.discard();
      throw error;
    }
  }
}
