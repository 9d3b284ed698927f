// An Iceberg table's metadata: its schemas, partition specs and snapshots, in format versions 1 to 3.
import { suggest } from '../../errors/messages.js';
import { quote, SpillwayError } from '../../errors/spillway-error.js';
import {
  asArray,
  asCount,
  asLong,
  asObject,
  asProperties,
  asText,
  asTexts,
  damaged,
  type JsonObject,
  memberOf,
  unsupportedFeature,
} from '../lakehouse/shapes.js';
import { tooEarly } from '../lakehouse/snapshot.js';
import { type IcebergField, type NameMapping, parseNameMapping, parseSchema } from './schema.js';

export interface PartitionField {
  readonly id: number;
  readonly name: string;
  /** Undefined for a transform of several columns. */
  readonly sourceId: number | undefined;
  readonly transform: string;
}

export interface IcebergSnapshot {
  readonly id: bigint;
  readonly schemaId: number | undefined;
  /** The path of its manifest list, or in early tables, those of its manifests. */
  readonly manifests: string | readonly string[];
  readonly summary: ReadonlyMap<string, string>;
}

/** Which snapshot to read. At most one is set, and without any it is the current one. */
export interface SnapshotChoice {
  readonly snapshotId?: bigint | undefined;
  /** In milliseconds. */
  readonly timestamp?: number | undefined;
  readonly ref?: string | undefined;
}

const NEWEST_FORMAT = 3;
/** Version 1 may leave out the ids of partition fields, which then count from here. */
export const FIRST_PARTITION_ID = 1000;
export const MAIN_BRANCH = 'main';

export class IcebergMetadata {
  readonly json: JsonObject;
  readonly formatVersion: number;
  readonly location: string;
  /** A copy of a table has the same UUID, so its location is part of this. */
  readonly id: string;
  readonly properties: ReadonlyMap<string, string>;
  readonly schemaId: number;
  readonly specId: number;
  /** The JSON of each schema by its id, from the oldest on. */
  readonly schemas: ReadonlyMap<number, unknown>;
  readonly #mapping: NameMapping;

  constructor(value: unknown) {
    const json = asObject(value, "The table's metadata");
    this.json = json;
    this.formatVersion = asCount(json['format-version'], 'The format-version');
    if (this.formatVersion > NEWEST_FORMAT)
      throw unsupportedFeature(`version ${this.formatVersion} of the Iceberg format`);
    this.location = asText(json.location, "The table's location").replace(/\/+$/, '');
    this.id = `${asText(json['table-uuid'] ?? '', 'The table-uuid')} ${this.location}`;
    this.properties = asProperties(json.properties, 'The properties');
    this.#mapping = parseNameMapping(this.properties.get('schema.name-mapping.default'));
    const idOf = (schema: unknown): number => asCount(memberOf(schema, 'schema-id') ?? 0, "A schema's id");
    this.schemas = new Map(
      asArray(json.schemas ?? [json.schema], 'The schemas').map((schema) => [idOf(schema), schema]),
    );
    this.schemaId = asCount(json['current-schema-id'] ?? idOf(json.schema), 'The current-schema-id');
    this.specId = asCount(json['default-spec-id'] ?? 0, 'The default-spec-id');
  }

  fields(schemaId = this.schemaId): readonly IcebergField[] {
    if (!this.schemas.has(schemaId)) throw damaged(`There is no schema with the id ${schemaId}`);
    return parseSchema(this.schemas.get(schemaId), this.#mapping);
  }

  /** The fields of each partition spec, by its id. */
  get specs(): ReadonlyMap<number, readonly PartitionField[]> {
    const specs = this.json['partition-specs'] ?? [{ 'spec-id': 0, fields: this.json['partition-spec'] ?? [] }];
    return new Map(
      asArray(specs, 'The partition specs').map((spec) => [
        asCount(memberOf(spec, 'spec-id'), "A partition spec's id"),
        asArray(memberOf(spec, 'fields'), "A partition spec's fields").map(partitionField),
      ]),
    );
  }

  /** Undefined for a table that nothing has been written to. */
  get current(): IcebergSnapshot | undefined {
    const id = asLong(this.json['current-snapshot-id'] ?? -1, 'The current-snapshot-id');
    return id === -1n ? undefined : this.#needed(id);
  }

  snapshot(id: bigint): IcebergSnapshot | undefined {
    const isIt = (snapshot: unknown): boolean => asLong(memberOf(snapshot, 'snapshot-id'), "A snapshot's id") === id;
    const found = asArray(this.json.snapshots ?? [], 'The snapshots').find(isIt);
    if (!found) return undefined;
    const {
      'schema-id': schemaId,
      'manifest-list': list,
      'key-id': key,
      manifests,
      summary,
    } = asObject(found, 'A snapshot');
    if (key) throw unsupportedFeature('table encryption');
    return {
      id,
      schemaId: typeof schemaId === 'number' ? schemaId : undefined,
      manifests: manifests && !list ? asTexts(manifests, 'The manifests') : asText(list, 'The manifest-list'),
      summary: asProperties(summary, "A snapshot's summary"),
    };
  }

  /** A snapshot, with the schema that it is read by: the current one for a branch, and otherwise the one that it had. */
  choose({ snapshotId, timestamp, ref = MAIN_BRANCH }: SnapshotChoice): readonly [IcebergSnapshot | undefined, number] {
    const asItWas = (snapshot: IcebergSnapshot) => [snapshot, snapshot.schemaId ?? this.schemaId] as const;
    const id = timestamp === undefined ? snapshotId : this.#currentAt(timestamp);
    if (id !== undefined) {
      const snapshot = this.snapshot(id);
      if (snapshot) return asItWas(snapshot);
      throw new SpillwayError('NOT_FOUND', `The table has no snapshot ${id}. It may have expired.`);
    }
    if (ref === MAIN_BRANCH) return [this.current, this.schemaId];
    const refs = asObject(this.json.refs ?? {}, 'The refs');
    const found = memberOf(refs, ref);
    if (!found)
      throw new SpillwayError(
        'NOT_FOUND',
        `The table has no branch or tag ${quote(ref)}. ${suggest(ref, Object.keys(refs))}`,
      );
    const snapshot = this.#needed(asLong(memberOf(found, 'snapshot-id'), "A ref's snapshot-id"));
    return memberOf(found, 'type') === 'tag' ? asItWas(snapshot) : [snapshot, this.schemaId];
  }

  #needed(id: bigint): IcebergSnapshot {
    const snapshot = this.snapshot(id);
    if (snapshot) return snapshot;
    throw damaged(`The snapshot ${id} is referred to, but not listed`);
  }

  /** By the log and not by the snapshots' parents, since a table may have been rolled back. */
  #currentAt(time: number): bigint {
    const log = asArray(this.json['snapshot-log'] ?? [], 'The snapshot-log');
    const timeOf = (entry: unknown): number => asCount(memberOf(entry, 'timestamp-ms'), "A snapshot's time");
    const found = log.findLast((entry) => timeOf(entry) <= time);
    if (!found) throw tooEarly('The table', time, log.length > 0 ? timeOf(log[0]) : undefined);
    return asLong(memberOf(found, 'snapshot-id'), "A snapshot's id");
  }
}

function partitionField(value: unknown, place: number): PartitionField {
  const field = asObject(value, 'A partition field');
  const sources = asArray(field['source-ids'] ?? [field['source-id']], "A partition field's source-ids");
  return {
    id: asCount(field['field-id'] ?? FIRST_PARTITION_ID + place, "A partition field's id"),
    name: asText(field.name, "A partition field's name"),
    sourceId: sources.length === 1 ? asCount(sources[0], "A partition field's source-id") : undefined,
    transform: asText(field.transform, "A partition field's transform"),
  };
}
