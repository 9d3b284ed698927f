// What a Delta table demands of a writer, and how its rows are laid out in data files.
import { schemaMismatch } from '../../../errors/messages.js';
import { quote, SpillwayError } from '../../../errors/spillway-error.js';
import { formatDecimal, type Scalar } from '../../../plan/literals/scalars.js';
import type { TargetField } from '../../../plan/logical/insertion.js';
import { columnAt } from '../../../plan/logical/plan.js';
import { type DataType, findField, TICKS_PER_SECOND } from '../../../types/data-type.js';
import { formatDate, formatInstant } from '../../../types/iso-text.js';
import { parseJson } from '../../lakehouse/json.js';
import { asText, memberOf, unsupportedFeature } from '../../lakehouse/shapes.js';
import { asStored, storedColumns } from '../../lakehouse/write/columns.js';
import { overwrites, type TableWriteSettings } from '../../lakehouse/write/options.js';
import { checkPartitioning } from '../../lakehouse/write/partitioning.js';
import type { DataLayout } from '../../lakehouse/write/target.js';
import { formatFolder } from '../../store/hive.js';
import { keyFields } from '../../write/folder-layout.js';
import { emptyKey } from '../../write/partition-pieces.js';
import { type DeltaField, type DeltaMetadata, isEnabled } from '../metadata.js';
import { checkFeatures, type DeltaProtocol, LISTS_FEATURES, READER_FEATURES } from '../protocol.js';
import { parseCondition } from './sql-conditions.js';

/** Several ask nothing of a writer that only adds and removes whole files, or only where a column uses them. */
const WRITER_FEATURES = [
  ...READER_FEATURES,
  'allowColumnDefaults',
  'appendOnly',
  'changeDataFeed',
  'checkConstraints',
  'domainMetadata',
  'generatedColumns',
  'identityColumns',
  'inCommitTimestamp',
  'invariants',
];

const CONSTRAINT = 'delta.constraints.';
/** Tells the data files of tables from those of plain folders, also before the table's first commit. */
export const DATA_EXTENSION = '.delta.parquet';
/** The log has a partition's values, so its folder's name can be cut to what any file system takes. */
const LONGEST_FOLDER = 60;

const allFields = (fields: readonly DeltaField[], above: readonly string[] = []): [string[], DeltaField][] =>
  fields.flatMap((field) => [[[...above, field.name], field], ...allFields(field.children, [...above, field.name])]);

function checkWritable(protocol: DeltaProtocol, metadata: DeltaMetadata, { mode }: TableWriteSettings): void {
  if (protocol.minWriterVersion > LISTS_FEATURES.writer)
    throw unsupportedFeature(`version ${protocol.minWriterVersion} of Delta Lake's writer protocol`, 'write');
  checkFeatures(protocol.writerFeatures ?? [], WRITER_FEATURES, 'write');
  for (const [path, { metadata: keys = {} }] of allFields(metadata.fields)) {
    if ('delta.generationExpression' in keys)
      throw unsupportedFeature(`generatedColumns for ${quote(path.join('.'))}`, 'write');
    if ('delta.identity.start' in keys)
      throw unsupportedFeature(`identityColumns for ${quote(path.join('.'))}`, 'write');
  }
  if (isEnabled(metadata, 'delta.appendOnly') && overwrites(mode))
    throw new SpillwayError(
      'UNSUPPORTED',
      'The table has delta.appendOnly set, so its rows cannot be replaced. Use the mode "append".',
    );
}

function constraintsOf({ fields, properties }: DeltaMetadata): DataLayout['insertion']['constraints'] {
  const checks = [...properties].flatMap(([key, sql]) =>
    key.toLowerCase().startsWith(CONSTRAINT)
      ? [{ what: `the CHECK constraint ${quote(key.slice(CONSTRAINT.length))}`, sql }]
      : [],
  );
  const invariants = allFields(fields).flatMap(([path, { metadata }]) => {
    const json = metadata?.['delta.invariants'];
    if (json === undefined) return [];
    const sql = memberOf(memberOf(parseJson(asText(json, 'An invariant')), 'expression'), 'expression');
    return [{ what: `the invariant of ${quote(path.join('.'))}`, sql: asText(sql, "An invariant's expression") }];
  });
  const lengths = allFields(fields).flatMap(([path, { metadata }]) => {
    const [type, most] = /^(?:var)?char\((\d+)\)$/.exec(String(metadata?.__CHAR_VARCHAR_TYPE_STRING)) ?? [];
    const column = path.map((name) => `\`${name}\``).join('.');
    return type ? [{ what: `the type ${type}`, sql: `${column} IS NULL OR length(${column}) <= ${most}` }] : [];
  });
  const spell = ([name, ...rest]: readonly string[], among = fields): string[] => {
    const field = name === undefined ? undefined : findField(among, name);
    return name === undefined ? [] : [field?.name ?? name, ...spell(rest, field?.children ?? [])];
  };
  return [...checks, ...invariants, ...lengths].map(({ what, sql }) => {
    const [text, condition] = [`${what} (${quote(sql)})`, parseCondition(sql, spell)];
    if (condition) return { text, condition };
    throw new SpillwayError('UNSUPPORTED', `The table has ${text}, whose SQL Spillway cannot check.`);
  });
}

/** A default is SQL, so a column that has one must be given. */
function targetOf(field: DeltaField): TargetField {
  const writeDefault = (): never => {
    throw schemaMismatch(
      `The rows lack ${quote(field.name)}, and Spillway cannot work out its default. Give it a value.`,
    );
  };
  return {
    ...field,
    children: field.children.map(targetOf),
    ...(field.metadata?.CURRENT_DEFAULT !== undefined && { writeDefault }),
  };
}

/** A partition's value as the log spells it. */
export function partitionText(value: Scalar, type: DataType): string | null {
  if (value === null) return null;
  if (type.kind === 'decimal') return formatDecimal(String(value), type.scale);
  if (type.kind === 'date') return formatDate(Number(value));
  if (type.kind !== 'timestamp') return String(value);
  const [seconds, fraction = ''] = formatInstant({
    numerator: BigInt(value),
    denominator: BigInt(TICKS_PER_SECOND.us),
  }).split('.');
  const text = `${seconds}.${fraction.padEnd(6, '0')}`;
  return type.zone === null ? text.replace('T', ' ') : `${text}Z`;
}

/** It refuses a table that this write may not change. */
export function deltaLayout(
  root: string,
  protocol: DeltaProtocol,
  metadata: DeltaMetadata,
  settings: TableWriteSettings,
): DataLayout {
  const { fields, partitionColumns } = metadata;
  const keys = partitionColumns.map(({ name }) => name);
  checkWritable(protocol, metadata, settings);
  checkPartitioning(keys, settings, (key) => findField(fields, key)?.name ?? key);
  keyFields(keys, fields);
  const stored = storedColumns(fields.filter((field) => !partitionColumns.includes(field)));
  return {
    insertion: {
      columns: fields.map(targetOf),
      stored: stored.map(({ name }) => name),
      constraints: constraintsOf(metadata),
      partition: keys.map((name) => columnAt([name])),
    },
    schema: stored.map((field) =>
      asStored(field, ({ name, storedNames, storedId }) => ({ name: storedNames[0] ?? name, id: storedId })),
    ),
    folder: root,
    extension: DATA_EXTENSION,
    subfolderOf(values) {
      const folders = partitionColumns.map(({ name, storedNames, type }, place) => {
        const text = partitionText(values[place]!, type);
        // Readers take empty text for null.
        if (text === '') throw emptyKey(name);
        return formatFolder(storedNames[0]!, text && [...text].slice(0, LONGEST_FOLDER).join(''));
      });
      return folders.join('/');
    },
  };
}
