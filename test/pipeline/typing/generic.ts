// Functions that are generic in their rows, names or expressions.
import { expectTypeOf } from 'vitest';
import {
  type Aggregate,
  count,
  type Expression,
  fromRows,
  type Pipeline,
  rank,
  type Value,
} from '../../../src/index.js';
import { rowOf, sales } from './sales.js';

function ranked<Row extends { day: Date | null }>(rows: Pipeline<Row>) {
  return rows
    .derive({ place: rank().over({ orderBy: 'day' }) })
    .filter((c) => c.place.lte(3))
    .select('day', 'place');
}
expectTypeOf(rowOf(ranked(sales))).toEqualTypeOf<{ day: Date | null; place: number }>();

const countBy = <Key extends 'region' | 'paid'>(key: Key) => sales.groupBy(key).agg({ n: count() }).sort(key, 'n');
expectTypeOf(rowOf(countBy('paid'))).toEqualTypeOf<{ paid: boolean; n: number }>();

const tagged = <Tag extends Value, T>(tag: Tag, value: Expression<T>) => sales.select({ tag, value });
expectTypeOf(rowOf(tagged('a', count().over()))).toEqualTypeOf<{ tag: string; value: number }>();

const totals = <New extends Record<string, Aggregate<number>>>(aggregates: New) => sales.agg(aggregates);
expectTypeOf(rowOf(totals({ n: count() }))).toEqualTypeOf<{ n: number }>();

// A nested type may be recursive.
type Json = string | number | Json[] | { [key: string]: Json };
interface Tree {
  label?: string;
  children: Tree[];
}
declare const documents: { body: Json; tree: Tree }[];
expectTypeOf(rowOf(fromRows(documents).derive({ one: 1 })).tree.children[0]!.label).toEqualTypeOf<string | null>();
