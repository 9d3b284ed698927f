import { planReading } from '../../exec/sources/stream-inputs.js';
import { declaredSchema } from '../../io/arrow/declared-schema.js';
import type { ArrowInput } from '../../io/arrow/source.js';
import { progression } from '../../io/range.js';
import type { RowInput } from '../../io/rows/source.js';
import { isIterable } from '../../streams/iterator-of.js';
import { checkOptions, wrongArgument } from '../arguments.js';
import type { Declared, NoSchema, SchemaOption } from '../steps/callback-types.js';
import { Pipeline } from '../steps/pipeline.js';
import type { UnknownRow } from '../steps/row-types.js';
import type { LooseSchema } from '../typing/schema-types.js';

/** Node's streams and empty arrays say nothing of their items. */
type Known<Row> = [Row] extends [never] ? UnknownRow : unknown extends Row ? UnknownRow : Row;

/** A row type that is written out holds for pages too. One that is inferred is the page's, and `Unpaged` opens it. */
type RowOrPage<Row> = Row | NoInfer<readonly Row[]>;
type Unpaged<Item> = Item extends readonly (infer Row)[] ? Row : Item;

/**
 * Reads an Arrow table or record batch, or an iterable or stream of batches. A row type given here is taken on trust.
 *
 * @example
 * const large = await from(table).filter(col('qty').gt(100)).toTable();
 */
export function from<Row = UnknownRow>(source: ArrowInput): Pipeline<Row> {
  if (typeof source !== 'object' || source === null) {
    throw wrongArgument('from', 'an Arrow table or batch, or an iterable or stream of batches', source);
  }
  return new Pipeline(planReading({ format: 'batches', input: source }));
}

/**
 * Reads plain objects from an array, or any other iterable, Node stream or web stream, which gives them singly or in
 * pages, as arrays. The first rows fix the types that `schema` does not give, and a later key or value that does not
 * fit is an error. A declared column takes what node-postgres gives for it, such as a `bigint` as text.
 *
 * @example
 * const sales = fromRows(cursor, { schema: { day: 'date', price: 'decimal(12,2)' } });
 */
export function fromRows<Row extends object = UnknownRow, const Schema extends LooseSchema = NoSchema>(
  source: RowInput<RowOrPage<Row>> | ReadableStream<RowOrPage<Row>>,
  options?: SchemaOption<Schema>,
): Pipeline<Declared<Known<Unpaged<Row>>, Schema>> {
  if (!isIterable(source)) throw wrongArgument('fromRows', 'an array, an iterable or a stream of objects', source);
  const declared = declaredSchema(checkOptions('fromRows', options, ['schema']).schema);
  return new Pipeline(planReading({ format: 'rows', input: source as RowInput, declared }));
}

/**
 * The integers from `start` up to `end`, which is left out, as the column `id`. A negative `step` counts down.
 *
 * @example
 * await range(0, 10, 3).toArray(); // [{ id: 0 }, { id: 3 }, { id: 6 }, { id: 9 }]
 */
export function range(start: number, end: number, step = 1): Pipeline<{ id: number }> {
  for (const [name, value] of Object.entries({ 'a start': start, 'an end': end, 'a step': step })) {
    if (!Number.isSafeInteger(value)) throw wrongArgument('range', `${name} that is a safe integer`, value);
  }
  if (step === 0) throw wrongArgument('range', 'a step that moves', step);
  return new Pipeline({
    op: 'source',
    source: { format: 'range', values: progression(start, end, step) },
    repeatable: true,
  });
}
