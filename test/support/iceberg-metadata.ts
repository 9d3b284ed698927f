// What an Iceberg catalog does to table metadata. It checks as Iceberg's Java library does, which most catalogs use.
import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';

/** An error that the mock catalog sends as its reply. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    readonly type: string,
    message: string,
  ) {
    super(message);
  }
}

export const badRequest = (message) => new Refusal(400, 'BadRequestException', message);
const conflict = (message) => new Refusal(409, 'CommitFailedException', message);

/** The field of the metadata that each requirement compares, and the requirement's own name for it. */
const COMPARED = {
  'assert-table-uuid': ['table-uuid', 'uuid'],
  'assert-last-assigned-field-id': ['last-column-id', 'last-assigned-field-id'],
  'assert-current-schema-id': ['current-schema-id', 'current-schema-id'],
  'assert-last-assigned-partition-id': ['last-partition-id', 'last-assigned-partition-id'],
  'assert-default-spec-id': ['default-spec-id', 'default-spec-id'],
  'assert-default-sort-order-id': ['default-sort-order-id', 'default-sort-order-id'],
};

/** Older metadata has no `refs`, and says -1 for no snapshot. */
function snapshotOfRef(metadata, ref) {
  const id = metadata.refs?.[ref]?.['snapshot-id'] ?? (ref === 'main' ? metadata['current-snapshot-id'] : null);
  return id === -1 ? null : (id ?? null);
}

/** `metadata` is undefined if the table does not exist. */
export function checkRequirement(metadata, requirement) {
  const { type } = requirement;
  if (type === 'assert-create') {
    if (metadata) throw conflict('Requirement failed: the table already exists');
    return;
  }
  const [field, name] = type === 'assert-ref-snapshot-id' ? [undefined, 'snapshot-id'] : (COMPARED[type] ?? []);
  if (!name || !(name in requirement)) throw badRequest(`Unknown or incomplete requirement: ${type}`);
  if (!metadata) throw badRequest(`Invalid requirement for a new table: ${type}`);
  const actual = field ? metadata[field] : snapshotOfRef(metadata, requirement.ref);
  if (actual !== requirement[name]) throw conflict(`Requirement failed: ${type} found ${actual}`);
}

/** Copies a type, and replaces each field's id. The fields of a struct get theirs before the types inside them. */
function mapIds(type, newId) {
  if (typeof type === 'string') return type;
  if (type.type === 'struct') {
    const fields = type.fields.map((field) => ({ ...field, id: newId(field.id) }));
    return { ...type, fields: fields.map((field) => ({ ...field, type: mapIds(field.type, newId) })) };
  }
  const parts = type.type === 'list' ? ['element'] : ['key', 'value'];
  const ids = parts.map((part) => [`${part}-id`, newId(type[`${part}-id`])]);
  return { ...type, ...Object.fromEntries([...ids, ...parts.map((part) => [part, mapIds(type[part], newId)])]) };
}

/** Adds a schema, a spec or a sort order unless an equal one is there, and returns its id, which the catalog chooses. */
function add(items, idName, item, firstId = 0) {
  const same = items.find((other) => isDeepStrictEqual(other.fields, item.fields));
  if (same) return same[idName];
  const id = Math.max(firstId, ...items.map((other) => other[idName] + 1));
  items.push({ ...item, [idName]: id });
  return id;
}

/** An id of -1 means the one that the same commit added last. */
function existing(items, idName, update, lastAdded, name = idName) {
  const id = update[name] === -1 ? lastAdded : update[name];
  if (!items.some((item) => item[idName] === id)) throw badRequest(`Unknown ${name}: ${update[name]}`);
  return id;
}

const UPDATES = {
  'assign-uuid'(metadata, { uuid }) {
    metadata['table-uuid'] = uuid;
  },
  'upgrade-format-version'(metadata, { 'format-version': version }) {
    if (!(version >= metadata['format-version'] && version <= 3)) throw badRequest(`Cannot change to v${version}`);
    metadata['format-version'] = version;
  },
  'add-schema'(metadata, { schema }, added) {
    mapIds(schema, (id) => {
      metadata['last-column-id'] = Math.max(metadata['last-column-id'], id);
    });
    added.schema = add(metadata.schemas, 'schema-id', schema);
  },
  'set-current-schema'(metadata, update, added) {
    metadata['current-schema-id'] = existing(metadata.schemas, 'schema-id', update, added.schema);
  },
  'add-spec'(metadata, { spec }, added) {
    const fields = spec.fields.map((field) => {
      const id = field['field-id'] ?? metadata['last-partition-id'] + 1;
      metadata['last-partition-id'] = Math.max(metadata['last-partition-id'], id);
      return { ...field, 'field-id': id };
    });
    added.spec = add(metadata['partition-specs'], 'spec-id', { fields });
  },
  'set-default-spec'(metadata, update, added) {
    metadata['default-spec-id'] = existing(metadata['partition-specs'], 'spec-id', update, added.spec);
  },
  'add-sort-order'(metadata, { 'sort-order': order }, added) {
    // The id 0 is reserved for the unsorted order.
    added.order = add(metadata['sort-orders'], 'order-id', order, order.fields.length > 0 ? 1 : 0);
  },
  'set-default-sort-order'(metadata, update, added) {
    const orders = metadata['sort-orders'];
    metadata['default-sort-order-id'] = existing(orders, 'order-id', update, added.order, 'sort-order-id');
  },
  'add-snapshot'(metadata, { snapshot }, added) {
    const { 'snapshot-id': id, 'sequence-number': sequence } = snapshot;
    if (metadata.snapshots.some((other) => other['snapshot-id'] === id)) throw badRequest(`Snapshot ${id} exists`);
    if (metadata['format-version'] > 1) {
      if (!(sequence > metadata['last-sequence-number'])) throw conflict(`Stale sequence number: ${sequence}`);
      metadata['last-sequence-number'] = sequence;
    }
    if (metadata['format-version'] > 2) {
      const { 'first-row-id': first, 'added-rows': rows } = snapshot;
      if (first === undefined || rows === undefined) throw badRequest('A snapshot needs first-row-id and added-rows');
      if (first < metadata['next-row-id']) throw conflict(`Stale first-row-id: ${first}`);
      metadata['next-row-id'] = first + rows;
    }
    metadata.snapshots.push(snapshot);
    added.snapshot = snapshot;
  },
  'set-snapshot-ref'(metadata, { action: _, 'ref-name': name, ...ref }, added) {
    if (ref.type !== 'branch' && (ref.type !== 'tag' || name === 'main')) throw badRequest('Invalid type of ref');
    const id = existing(metadata.snapshots, 'snapshot-id', ref, undefined);
    metadata.refs[name] = ref;
    if (name !== 'main' || metadata['current-snapshot-id'] === id) return;
    metadata['current-snapshot-id'] = id;
    const time = added.snapshot?.['snapshot-id'] === id ? added.snapshot['timestamp-ms'] : Date.now();
    metadata['snapshot-log'].push({ 'snapshot-id': id, 'timestamp-ms': time });
  },
  'set-location'(metadata, { location }) {
    metadata.location = location;
  },
  'set-properties'(metadata, { updates }) {
    Object.assign(metadata.properties, updates);
  },
  'remove-properties'(metadata, { removals }) {
    for (const name of removals) delete metadata.properties[name];
  },
};

/** The metadata after a commit. `base` is undefined for a new table, and is never changed. */
export function applyUpdates(base, updates) {
  const version = updates.find(({ action }) => action === 'upgrade-format-version')?.['format-version'];
  const metadata = {
    'format-version': version ?? 2,
    'table-uuid': randomUUID(),
    'last-sequence-number': 0,
    'last-column-id': 0,
    'last-partition-id': 999,
    schemas: [],
    'partition-specs': [],
    'sort-orders': [],
    properties: {},
    snapshots: [],
    refs: {},
    'snapshot-log': [],
    ...structuredClone(base),
    'last-updated-ms': Date.now(),
  };
  const added = {};
  for (const update of updates) {
    if (!Object.hasOwn(UPDATES, update.action)) throw badRequest(`Unknown update: ${update.action}`);
    UPDATES[update.action](metadata, update, added);
    if (metadata['format-version'] > 2) metadata['next-row-id'] ??= 0;
  }
  const needed = ['location', 'current-schema-id', 'default-spec-id', 'default-sort-order-id'];
  const missing = base ? undefined : needed.find((name) => metadata[name] === undefined);
  if (missing) throw badRequest(`A new table has no ${missing}`);
  return metadata;
}

/** The metadata of a new table. As real catalogs do, it gives the columns and the partition fields fresh ids. */
export function newTable(request, location) {
  const ids = new Map();
  const schema = mapIds(request.schema, (id) => ids.set(id, ids.size + 1).size);
  const withSource = ({ 'field-id': _, ...field }) => {
    if (!ids.has(field['source-id'])) throw badRequest(`Unknown source-id: ${field['source-id']}`);
    return { ...field, 'source-id': ids.get(field['source-id']) };
  };
  const { 'format-version': version = 2, ...properties } = request.properties ?? {};
  return applyUpdates(undefined, [
    { action: 'upgrade-format-version', 'format-version': Number(version) },
    { action: 'add-schema', schema },
    { action: 'set-current-schema', 'schema-id': -1 },
    { action: 'add-spec', spec: { fields: (request['partition-spec']?.fields ?? []).map(withSource) } },
    { action: 'set-default-spec', 'spec-id': -1 },
    { action: 'add-sort-order', 'sort-order': { fields: (request['write-order']?.fields ?? []).map(withSource) } },
    { action: 'set-default-sort-order', 'sort-order-id': -1 },
    { action: 'set-location', location: request.location ?? location },
    { action: 'set-properties', updates: properties },
  ]);
}
