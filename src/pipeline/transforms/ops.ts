// The entry point `spillway/ops`.

import type { RecordBatch } from 'apache-arrow';
import { AsyncIterableX } from 'ix/asynciterable/asynciterablex';
import { checkRunOptions, type RunOptions } from '../../exec/run/options.js';
import { checkEncoding, type EncodeOptions, entryFor, type OutputFormat } from '../../exec/sinks/formats.js';
import { bytes } from '../../exec/sinks/readable.js';
import { rows } from '../../exec/sinks/results.js';
import { wrongArgument } from '../arguments.js';
import { fromRows as readRows } from '../sources/row-sources.js';
import type { NoSchema, SchemaOption } from '../steps/callback-types.js';
import type { Definitions } from '../steps/definition-types.js';
import type { CollectionName, ExplodeOptions } from '../steps/explode-types.js';
import { definesKeys } from '../steps/group-keys.js';
import type { GroupKey, PivotAggregates, PivotValue } from '../steps/group-types.js';
import type { AsOfKey, JoinAsOfOptions, JoinKeys, JoinOptions, JoinType } from '../steps/join-types.js';
import type { MergeOptions } from '../steps/merge-types.js';
import { Pipeline } from '../steps/pipeline.js';
import type { Built, ColumnName, Columns, UnknownRow } from '../steps/row-types.js';
import type { UnpivotOptions } from '../steps/unpivot-types.js';
import type { LooseSchema } from '../typing/schema-types.js';
import { DECODERS, type DecodeOptions, type InputFormat } from './decoders.js';
import { type AnyPipeline, BATCHES, stepsTransform, type Transform, transformOf } from './transforms.js';

export type * from './inferred-types.js';
export type { AnyPipeline, AsyncIterableX, InputFormat, OutputFormat, Pipeline, Transform };

/** The methods of a pipeline that give another. */
type StepName = {
  [Name in keyof Pipeline]: Pipeline[Name] extends (...args: never) => AnyPipeline ? Name : never;
}[keyof Pipeline];

/** Has the compiler ask for a transform for each of those methods. */
type _Transforms = Pick<typeof import('./ops.js'), StepName>;

/** The arguments of a method that has one or two overloads. */
type ArgumentsOf<Method> = Method extends { (...args: infer First): unknown; (...args: infer Second): unknown }
  ? First | Second
  : never;

/** A step as a transform. It takes the method's arguments, which a row type, if given, checks and completes. */
export type Step<Name extends StepName> = <Row = UnknownRow>(...args: ArgumentsOf<Pipeline<Row>[Name]>) => Transform;

/** A step that takes another pipeline needs its `Signature` spelt out, to learn that pipeline's row type. */
function step<Name extends StepName, Signature = Step<Name>>(name: Name): Signature {
  const make = (...args: unknown[]): Transform =>
    stepsTransform(name, (input) => Reflect.apply(input[name], input, args));
  return make as Signature;
}

type Select = {
  <Row = UnknownRow>(columns: Built<Row, Definitions<Columns<Row>>>): Transform;
  <Row = UnknownRow>(...names: ColumnName<Row>[]): Transform;
};

type Explode = <Row = UnknownRow>(name: CollectionName<Row>, options?: ExplodeOptions) => Transform;

type Unpivot = <Row = UnknownRow>(names: readonly ColumnName<Row>[], options?: UnpivotOptions) => Transform;

function subtotals<Name extends 'rollup' | 'cube' | 'groupingSets'>(name: Name) {
  return <Row = UnknownRow>(
    keys: readonly (Name extends 'groupingSets' ? readonly ColumnName<Row>[] : GroupKey<Row>)[],
    aggregates: Built<Row, Definitions<Columns<Row>>>,
  ): Transform => {
    if (!Array.isArray(keys)) throw wrongArgument(name, 'an array of its keys first', keys);
    return stepsTransform(name, (input) => Reflect.apply(input[name], input, keys).agg(aggregates));
  };
}

type Join = <Row = UnknownRow, Right = UnknownRow>(
  right: Pipeline<Right>,
  options: JoinOptions<Row, Right, JoinKeys<Row, NoInfer<Right>>, JoinType, string>,
) => Transform;

type JoinAsOf = <Row = UnknownRow, Right = UnknownRow>(
  right: Pipeline<Right>,
  options: JoinAsOfOptions<Row, Right, AsOfKey<Row, NoInfer<Right>>, JoinKeys<Row, NoInfer<Right>>, string>,
) => Transform;

type Merge = <Row = UnknownRow, Source = UnknownRow>(
  source: Pipeline<Source>,
  options: MergeOptions<Row, NoInfer<Source>>,
) => Transform;

/** {@link Pipeline.filter} as a transform. */
export const filter = step('filter');
/** {@link Pipeline.select} as a transform. */
export const select = step<'select', Select>('select');
/** {@link Pipeline.derive} as a transform. */
export const derive = step('derive');
/** {@link Pipeline.drop} as a transform. */
export const drop = step('drop');
/** {@link Pipeline.rename} as a transform. */
export const rename = step('rename');
/** {@link Pipeline.limit} as a transform. */
export const limit = step('limit');
/** {@link Pipeline.sort} as a transform. */
export const sort = step('sort');
/** {@link Pipeline.distinct} as a transform. */
export const distinct = step('distinct');
/** {@link Pipeline.join} as a transform. */
export const join = step<'join', Join>('join');
/** {@link Pipeline.joinAsOf} as a transform. */
export const joinAsOf = step<'joinAsOf', JoinAsOf>('joinAsOf');
/** {@link Pipeline.merge} as a transform. */
export const merge = step<'merge', Merge>('merge');
/** {@link Pipeline.union} as a transform. */
export const union = step<'union', (...others: AnyPipeline[]) => Transform>('union');
/** {@link Pipeline.intersect} as a transform. */
export const intersect = step<'intersect', (other: AnyPipeline) => Transform>('intersect');
/** {@link Pipeline.except} as a transform. */
export const except = step<'except', (other: AnyPipeline) => Transform>('except');
/** {@link Pipeline.explode} as a transform. */
export const explode = step<'explode', Explode>('explode');
/** {@link Pipeline.unpivot} as a transform. */
export const unpivot = step<'unpivot', Unpivot>('unpivot');
/** {@link Pipeline.sample} as a transform. */
export const sample = step('sample');
/** {@link Pipeline.rollup} and its `agg` as a transform: `rollup(['region', 'day'], { orders: count() })`. */
export const rollup = subtotals('rollup');
/** {@link Pipeline.cube} and its `agg` as a transform. */
export const cube = subtotals('cube');
/** {@link Pipeline.groupingSets} and its `agg` as a transform: `groupingSets([['region'], []], { n: count() })`. */
export const groupingSets = subtotals('groupingSets');
/** {@link Pipeline.agg} as a transform. */
export const agg = step('agg');
/** {@link Pipeline.describe} as a transform. */
export const describe = step('describe');
/** {@link Pipeline.mapRows} as a transform. */
export const mapRows = step('mapRows');
/** {@link Pipeline.flatMapRows} as a transform. */
export const flatMapRows = step('flatMapRows');
/** {@link Pipeline.deriveRows} as a transform. */
export const deriveRows = step('deriveRows');
/** {@link Pipeline.filterRows} as a transform. */
export const filterRows = step('filterRows');
/** {@link Pipeline.mapBatches} as a transform. */
export const mapBatches = step('mapBatches');
/** {@link Pipeline.pipe} as a transform. */
export const pipe = step('pipe');

/**
 * Groups by the keys, which are as for `groupBy`, and computes the aggregates. Without keys, all rows are one group.
 *
 * @example
 * aggregate(['region'], { orders: count(), largest: col('qty').max() });
 */
export function aggregate<Row = UnknownRow>(
  names: GroupKey<Row> | readonly GroupKey<Row>[],
  aggregates: Built<Row, Definitions<Columns<Row>>>,
): Transform {
  const keys = typeof names === 'string' || definesKeys(names) ? [names] : names;
  if (!Array.isArray(keys)) throw wrongArgument('aggregate', 'an array of column names first', names);
  return stepsTransform('aggregate', (input) =>
    (keys.length > 0 ? Reflect.apply(input.groupBy, input, keys) : input).agg(aggregates),
  );
}

/**
 * Groups by the keys, and makes a column of the aggregate for each value of column `name`, or for each listed one.
 *
 * @example
 * pivot(['day'], 'region', col('qty').sum());
 * pivot(['day'], 'region', ['north', 'south'], col('qty').sum());
 */
export function pivot<Row = UnknownRow>(
  names: readonly GroupKey<Row>[],
  name: ColumnName<Row>,
  ...rest:
    | [aggregates: Built<Row, PivotAggregates<Row>>]
    | [values: readonly PivotValue[], aggregates: Built<Row, PivotAggregates<Row>>]
): Transform {
  if (!Array.isArray(names)) throw wrongArgument('pivot', 'an array of column names first', names);
  return stepsTransform('pivot', (input) => Reflect.apply(input.groupBy, input, names).pivot(name, ...rest));
}

/**
 * Makes one transform of several steps, with the run options for them.
 *
 * @example
 * transform((sales) => sales.filter(col('qty').gt(0)).sort('day'), { memory: '256MiB' });
 */
export function transform<Row = UnknownRow>(
  build: (input: Pipeline<Row>) => AnyPipeline,
  options?: RunOptions,
): Transform {
  if (typeof build !== 'function') throw wrongArgument('transform', 'a function from a pipeline to another', build);
  checkRunOptions(options);
  const steps = ({ plan }: Pipeline): Pipeline =>
    new Pipeline<Row>(plan).transform(build as (input: Pipeline<Row>) => Pipeline);
  return transformOf('transform', { ...BATCHES, steps, options });
}

/** Turns plain objects into batches, as the source of the same name does. */
export function fromRows<const Schema extends LooseSchema = NoSchema>(
  options?: SchemaOption<Schema>,
): Transform<object, RecordBatch> {
  const read = (source: Iterable<object> | AsyncIterable<object>): Pipeline =>
    new Pipeline(readRows(source, options).plan);
  read([]); // Checks the options now.
  return transformOf('fromRows', { ...BATCHES, read });
}

/** Turns batches into plain objects. A row type is taken on trust. */
export function toRows<Row = UnknownRow>(options?: RunOptions): Transform<RecordBatch, Row> {
  checkRunOptions(options);
  return transformOf('toRows', { ...BATCHES, deliver: (plan, all) => rows(plan, all) as AsyncIterable<Row>, options });
}

/**
 * Turns batches into the bytes of a file, with the options of that format's writer and those of a run.
 *
 * @example
 * await pipeline(cursor, fromRows(), encode('csv', { delimiter: ';' }), createGzip(), response);
 */
export function encode<Format extends OutputFormat>(
  format: Format,
  options?: EncodeOptions[Format] & RunOptions,
): Transform<RecordBatch, Uint8Array> {
  checkEncoding(format, options);
  return transformOf('encode', {
    ...BATCHES,
    deliver: (plan, all) => bytes(format, plan, all as EncodeOptions[Format] & RunOptions),
    options,
  });
}

/** Turns the bytes of a file into batches, with the options of that format's source. */
export function decode<Format extends InputFormat>(
  format: Format,
  options?: DecodeOptions[Format],
): Transform<Uint8Array | string, RecordBatch> {
  const decoder = entryFor(DECODERS, format);
  const read = (source: Iterable<Uint8Array | string> | AsyncIterable<Uint8Array | string>): Pipeline =>
    decoder(Symbol.asyncIterator in source ? source : AsyncIterableX.from(source), options);
  read([]); // Checks the options now.
  return transformOf('decode', { ...BATCHES, read });
}
