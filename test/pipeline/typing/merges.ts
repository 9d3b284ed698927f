import { expectTypeOf } from 'vitest';
import type { Pipeline } from '../../../src/index.js';
import { rowOf } from './sales.js';

type Stock = { id: number; qty: number; note: string };
declare const stock: Pipeline<Stock>;
declare const changes: Pipeline<{ id: number; qty: number; note: string | null }>;
declare const unknown: Pipeline;

expectTypeOf(
  rowOf(
    stock.merge(changes, {
      on: 'id',
      matched: [{ when: (_, s) => s.qty.eq(0), delete: true }, { update: (t, s) => ({ qty: t.qty.add(s.qty) }) }],
      notMatchedBySource: [{ when: (t) => t.qty.gt(0), update: { note: 'stale' } }],
    }),
  ),
).toEqualTypeOf<Stock>();
expectTypeOf(
  rowOf(stock.merge(changes, { on: 'id', notMatched: [{ insert: (s) => ({ id: s.id, note: s.note }) }] })),
).toEqualTypeOf<{ id: number; qty: number | null; note: string | null }>();
unknown.merge(unknown, { on: 'id', matched: [{ update: { qty: 1 } }] });
// @ts-expect-error The target has no such column.
stock.merge(changes, { on: 'id', matched: [{ update: (_, s) => ({ qyt: s.qty }) }] });
// @ts-expect-error Text is not a number.
stock.merge(changes, { on: 'id', matched: [{ update: (_, s) => ({ qty: s.note }) }] });
// @ts-expect-error There is no target row to delete.
stock.merge(changes, { on: 'id', notMatched: [{ delete: true }] });

expectTypeOf(rowOf(stock.joinAsOf(changes, { on: 'qty', by: 'id' }))).toEqualTypeOf<{
  id: number;
  qty: number;
  note: string;
  note_right: string | null;
}>();
// @ts-expect-error A number is not near text.
stock.joinAsOf(changes, { on: { qty: 'note' } });
