import { invalidPlan, suggest } from '../../errors/messages.js';
import { quote } from '../../errors/spillway-error.js';
import { childFields, type Field, type Schema, sameType, typeName } from '../../types/data-type.js';
import { type MatchOptions, pathsOf } from './members.js';
import type { PathOptions } from './path-columns.js';

/** The options that decide a table's columns. */
export interface SchemaOptions extends PathOptions, MatchOptions {
  readonly rowIndexColumn: string | undefined;
  /** Whether the caller's row type has the declared columns and no others. */
  readonly givesRowType: boolean;
}

/** What a declared schema may call the two added columns. */
const ADDED_TYPES = { fileColumn: ['string'], rowIndexColumn: ['integer', 'int64'] };

/** Rejects options that contradict each other. What they say of the files is checked when those are opened. */
export function checkSchemaOptions(options: SchemaOptions): void {
  const { schema, fileColumn, rowIndexColumn } = options;
  const keys = options.partitions || [];
  if (fileColumn !== undefined && fileColumn === rowIndexColumn)
    throw invalidPlan(`fileColumn and rowIndexColumn are both ${quote(fileColumn)}.`);
  for (const option of ['fileColumn', 'rowIndexColumn'] as const) {
    const isNamed = ({ name }: Field): boolean => name === options[option];
    const types = ADDED_TYPES[option];
    const clash =
      keys.find(isNamed) ?? schema?.find((field) => isNamed(field) && !types.includes(typeName(field.type)));
    if (clash)
      throw invalidPlan(`${quote(clash.name)} is declared as another column. Choose another name for ${option}.`);
  }
  if (schema) checkAgainst(schema, keys, options);
}

function checkAgainst(schema: Schema, keys: Schema, { defaults, fieldIds }: MatchOptions): void {
  for (const key of keys) {
    const column = schema.find(({ name }) => name === key.name);
    if (!column || sameType(column.type, key.type)) continue;
    throw invalidPlan(
      `${quote(key.name)} is ${typeName(column.type)} in schema but ${typeName(key.type)} in partitions.`,
    );
  }
  const paths = new Set(pathsOf([...schema, ...keys]));
  for (const [option, named] of Object.entries({ defaults, fieldIds })) {
    const stray = named?.find(([path]) => !paths.has(path))?.[0];
    if (stray === undefined) continue;
    throw invalidPlan(`${option} names ${quote(stray)}, which is not in the schema. ${suggest(stray, [...paths])}`);
  }
  if (fieldIds?.length === 0 && !hasIds(schema))
    throw invalidPlan('The schema has no field ids to match by. Give them, as in fieldIds: { name: 2 }.');
}

function hasIds(fields: Schema): boolean {
  return fields.some(({ id, type }) => id !== undefined || hasIds(childFields(type)));
}
