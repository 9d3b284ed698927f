// Writes a classic checkpoint: all the actions that stand at one version, as one Parquet file.
import type { Batches } from '../../../compute/column/column.js';
import { columnOfScalars } from '../../../compute/column/scalars.js';
import { parseJsonColumn } from '../../../compute/json/parse-json.js';
import { jsonTarget } from '../../../compute/json/target.js';
import { Arena } from '../../../memory/arena.js';
import { type DataType, STRING } from '../../../types/data-type.js';
import { parseSchema } from '../../../types/type-names.js';
import { stringifyJson } from '../../lakehouse/json.js';
import { damaged, type JsonObject } from '../../lakehouse/shapes.js';
import type { TableStore } from '../../lakehouse/table-store.js';
import type { CommitContext } from '../../lakehouse/write/target.js';
import { DELTA_LOG } from '../../store/table-formats.js';
import type { DeltaLog } from '../log.js';
import { LAST_CHECKPOINT, versionName } from '../log-files.js';
import { type DeltaMetadata, isEnabled } from '../metadata.js';
import { replayFiles } from '../replay.js';

const TEXTS = 'map<string, string>';
const FILE = {
  path: 'string',
  partitionValues: TEXTS,
  size: 'int64',
  dataChange: 'bool',
  deletionVector: {
    storageType: 'string',
    pathOrInlineDv: 'string',
    offset: 'int32',
    sizeInBytes: 'int32',
    cardinality: 'int64',
  },
};
const ACTIONS = {
  txn: { appId: 'string', version: 'int64', lastUpdated: 'int64' },
  add: { ...FILE, modificationTime: 'int64', stats: 'string', tags: TEXTS },
  remove: { ...FILE, deletionTimestamp: 'int64', extendedFileMetadata: 'bool' },
  metaData: {
    id: 'string',
    name: 'string',
    description: 'string',
    format: { provider: 'string', options: TEXTS },
    schemaString: 'string',
    partitionColumns: 'list<string>',
    configuration: TEXTS,
    createdTime: 'int64',
  },
  protocol: {
    minReaderVersion: 'int32',
    minWriterVersion: 'int32',
    readerFeatures: 'list<string>',
    writerFeatures: 'list<string>',
  },
  domainMetadata: { domain: 'string', configuration: 'string', removed: 'bool' },
};

const DEFAULT_INTERVAL = 10;
const HOURS: Readonly<Record<string, number>> = { hour: 1, day: 24, week: 7 * 24 };
const MILLISECONDS_PER_HOUR = 3_600_000;
/** A row's JSON, its tokens and its columns together take about so many times its text. */
const PARSING_ROOM = 4;

/** Whether a version is to get a checkpoint. One whose statistics must be in another form is left to other writers. */
export function wantsCheckpoint(metadata: DeltaMetadata, version: number): boolean {
  const { properties } = metadata;
  const interval = Number(properties.get('delta.checkpointInterval')) || DEFAULT_INTERVAL;
  const isPlain =
    !isEnabled(metadata, 'delta.checkpoint.writeStatsAsStruct') &&
    properties.get('delta.checkpoint.writeStatsAsJson') !== 'false';
  return isPlain && version > 0 && version % interval === 0;
}

/** How long a removed file is remembered, so that VACUUM spares it. With a time that is not understood, that is for ever. */
function retentionOf({ properties }: DeltaMetadata): number {
  const text = properties.get('delta.deletedFileRetentionDuration') ?? 'interval 1 week';
  const [, count, unit = ''] = /^(?:interval\s+)?(\d+)\s+(hour|day|week)s?$/.exec(text.trim().toLowerCase()) ?? [];
  return count ? Number(count) * HOURS[unit]! * MILLISECONDS_PER_HOUR : Infinity;
}

async function* actionTexts(store: TableStore, log: DeltaLog): AsyncGenerator<string[]> {
  const { protocol, metadata, transactions, domains } = log;
  yield [
    { protocol },
    { metaData: metadata.action },
    ...[...transactions.values()].map((txn) => ({ txn })),
    ...[...domains.values()].filter(({ removed }) => !removed).map((domainMetadata) => ({ domainMetadata })),
  ].map(stringifyJson);
  const expiry = Date.now() - retentionOf(metadata);
  const isKept = (kind: string, { deletionTimestamp }: JsonObject): boolean =>
    kind === 'add' || Number(deletionTimestamp) > expiry;
  const wants = (name: string): boolean => name in ACTIONS.add || name in ACTIONS.remove;
  for await (const actions of replayFiles(store, log, { kinds: ['add', 'remove'], wants }))
    yield actions
      .filter(({ kind, body }) => isKept(kind, body))
      .map(({ kind, body }) => JSON.stringify({ [kind]: { ...body, dataChange: false } }));
}

export async function writeCheckpoint(context: CommitContext, log: DeltaLog): Promise<void> {
  const { account, limits } = context.store.context.scan;
  const schema = parseSchema(ACTIONS);
  const type: DataType = { kind: 'struct', fields: schema };
  const target = jsonTarget({ type, nullable: false }, { declared: type, isOpen: true });
  let size = 0;

  async function* batches(): Batches {
    using arena = new Arena(account);
    for await (const texts of actionTexts(context.store, log)) {
      size += texts.length;
      for (let [start, end] = [0, 0]; start < texts.length; start = end) {
        for (let bytes = 0; end < texts.length && PARSING_ROOM * bytes < limits.bytes; ) bytes += texts[end++]!.length;
        const { column, misfit } = parseJsonColumn(
          arena,
          columnOfScalars(arena, STRING, texts.slice(start, end)),
          target,
        );
        if (misfit) throw damaged(`An action's ${misfit.path.join('.')} is not of its type`);
        yield { length: column.length, columns: column.children };
        arena.reset();
      }
    }
  }

  const { root, version } = log;
  const folder = await context.folder(`${root}/${DELTA_LOG}`);
  const sizeInBytes = await context.writeFile(
    folder,
    `${versionName(version)}.checkpoint.parquet`,
    context.encodeParquet(schema, batches()),
  );
  await context.writeFile(folder, LAST_CHECKPOINT, [Buffer.from(JSON.stringify({ version, size, sizeInBytes }))]);
}
