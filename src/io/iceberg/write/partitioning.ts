// The partitioning of an Iceberg table that is written to: as `partitionBy` spells it, and as expressions over the rows.
import { invalidPlan } from '../../../errors/messages.js';
import { quote } from '../../../errors/spillway-error.js';
import type { Arithmetic } from '../../../plan/bound/plan.js';
import type { FunctionName } from '../../../plan/calls/calls.js';
import { freshName } from '../../../plan/fresh-name.js';
import { formatDecimal } from '../../../plan/literals/scalars.js';
import { columnAt, type LogicalExpression } from '../../../plan/logical/plan.js';
import { DATE, type DataType, findField, INT32, TICKS_PER_SECOND, typeName } from '../../../types/data-type.js';
import { partitionColumn } from '../../lakehouse/write/partitioning.js';
import type { TypedPartitionField } from '../partition-spec.js';
import type { IcebergField } from '../schema.js';
import { EPOCH_YEAR, type PartitionTransform, parseTransform, resultOf, SECONDS_PER_HOUR } from '../transforms.js';

/** A transform of a field. */
export type TransformedColumn = Pick<TypedPartitionField, 'path' | 'transform'>;

const CALL = /^(\w+?)s?\s*\(\s*(?:(\d+)\s*,\s*)?(.*?)\s*\)$/s;

/** A column, or else a field of a struct, as in `address.city`. */
function pathNamed(fields: readonly IcebergField[], name: string): IcebergField[] {
  const outer = findField(fields, name)
    ? undefined
    : fields.find((field) => field.type.kind === 'struct' && name.startsWith(`${field.name}.`));
  return outer
    ? [outer, ...pathNamed(outer.children, name.slice(outer.name.length + 1))]
    : [partitionColumn(fields, name)];
}

/** Text such as `region`, `day(at)` or `bucket(16, id)`. */
export function parseKey(text: string, fields: readonly IcebergField[]): TransformedColumn {
  const [, name = 'identity', width, column = text] = (findField(fields, text) ? undefined : CALL.exec(text)) ?? [];
  const transform = parseTransform(width === undefined ? name : `${name}[${width}]`);
  if (!transform || transform.kind === 'void') {
    throw invalidPlan(
      `partitionBy: ${quote(text)} is neither a column nor one of year(column), month(column), day(column), hour(column), ` +
        'bucket(16, column) and truncate(4, column).',
    );
  }
  const path = pathNamed(fields, column);
  const { type } = path.at(-1)!;
  if (resultOf(transform, type)) return { path, transform };
  throw invalidPlan(
    `partitionBy: ${quote(text)} cannot be taken of ${typeName(type)}. Cast the column, or choose another transform.`,
  );
}

const nameOf = (path: readonly IcebergField[]): string => path.map(({ name }) => name).join('.');

/** The inverse of `parseKey`. */
export function spellKey({ path, transform }: TransformedColumn): string {
  if (transform.kind === 'identity') return nameOf(path);
  return `${transform.kind}(${'width' in transform ? `${transform.width}, ` : ''}${nameOf(path)})`;
}

/** A new spec's field, under the name that other engines would give it, unless a column or another field has `taken` that. */
export function specFieldOf({ path, transform }: TransformedColumn, id: number, taken: Set<string>): object {
  const { kind } = transform;
  const name =
    kind === 'identity' ? nameOf(path) : freshName(`${nameOf(path)}_${kind === 'truncate' ? 'trunc' : kind}`, taken);
  const text = 'width' in transform ? `${kind}[${transform.width}]` : kind;
  return { 'source-id': path.at(-1)!.id, 'field-id': id, name, transform: text };
}

type Expression = LogicalExpression;

const whole = (value: number): Expression => ({ op: 'literal', literal: { kind: 'number', value: String(value) } });
const math = (how: Arithmetic, left: Expression, right: Expression): Expression => ({
  op: 'arithmetic',
  how,
  args: [left, right],
});
const cast = (value: Expression, type: DataType): Expression => ({ op: 'cast', args: [value], type, lenient: false });
const call = (fn: FunctionName, args: readonly Expression[], width?: number): Expression => ({
  op: 'call',
  fn,
  args,
  options: width ? { width } : {},
});

function truncated(value: Expression, type: DataType, width: number): Expression {
  if (type.kind === 'string') return call('slice', [value, whole(0), whole(width)]);
  if (type.kind === 'binary') return call('firstBytes', [value], width);
  const step: Expression =
    type.kind === 'decimal'
      ? { op: 'literal', literal: { kind: 'text', value: formatDecimal(String(width), type.scale) } }
      : whole(width);
  // A remainder has the sign of what was divided, and this one must not be negative.
  return cast(math('sub', value, math('mod', math('add', math('mod', value, step), step), step)), type);
}

function transformed(transform: PartitionTransform, value: Expression, type: DataType): Expression {
  const years = math('sub', call('year', [value]), whole(EPOCH_YEAR));
  switch (transform.kind) {
    case 'year':
      return years;
    case 'month':
      return math('add', math('mul', years, whole(12)), math('sub', call('month', [value]), whole(1)));
    case 'day':
      return cast(value, DATE);
    case 'hour':
      return cast(call('periods', [value], SECONDS_PER_HOUR * TICKS_PER_SECOND.us), INT32);
    case 'bucket':
      return call('bucket', [value], transform.width);
    case 'truncate':
      return truncated(value, type, transform.width);
    default:
      return value;
  }
}

/** The value of a partition field in each row. Its scalars are those of the transform's result. */
export function expressionOf({ path, transform }: TransformedColumn): Expression {
  return transformed(transform, columnAt(path.map(({ name }) => name)), path.at(-1)!.type);
}
