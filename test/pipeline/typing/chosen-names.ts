// Names that are chosen at run time.
import { expectTypeOf } from 'vitest';
import { count, fromRows, type Pipeline, scanParquet } from '../../../src/index.js';
import { rowOf } from './sales.js';

declare const costs: Pipeline<{ region: string; team: string; cost: number }>;
declare const teams: Pipeline<{ region: string; team: string; size: bigint }>;
declare const by: 'region' | 'team';
declare const some: ('region' | 'team')[];
declare const name: string;
declare const names: string[];
declare const flag: boolean;

type Either = { region?: string; team?: string };
type EitherAnd<Rest> = { [Name in keyof (Either & Rest)]: (Either & Rest)[Name] };

// A column that may not have been chosen is optional.
expectTypeOf(rowOf(costs.groupBy(by).agg({ n: count() }))).toEqualTypeOf<EitherAnd<{ n: number }>>();
expectTypeOf(rowOf(costs.groupBy(by).pivot('cost', [1], count()))).toEqualTypeOf<EitherAnd<{ '1': number }>>();
expectTypeOf(rowOf(costs.select(by, 'cost'))).toEqualTypeOf<EitherAnd<{ cost: number }>>();
expectTypeOf(rowOf(costs.select(...some, 'cost'))).toEqualTypeOf<EitherAnd<{ cost: number }>>();
expectTypeOf(rowOf(costs.select(by, 'team'))).toEqualTypeOf<{ region?: string; team: string }>();
expectTypeOf(rowOf(costs.drop(by, 'cost'))).toEqualTypeOf<Either>();
expectTypeOf(rowOf(costs.drop())).toEqualTypeOf(rowOf(costs));
expectTypeOf(rowOf(costs.select('cost').rename({ cost: by }))).toEqualTypeOf<{ region?: number; team?: number }>();
expectTypeOf(rowOf(costs.rollup(by).agg({})).team).toEqualTypeOf<string | null | undefined>();
expectTypeOf(rowOf(costs.cube(...some).agg({})).team).toEqualTypeOf<string | null | undefined>();
expectTypeOf(rowOf(costs.groupingSets([by], ['team'], []).agg({}))).toEqualTypeOf<{
  region?: string | null;
  team: string | null;
}>();
costs.filterRows((row) => expectTypeOf(row).toEqualTypeOf<Either>(), { columns: [by] });
costs.filterRows((row) => expectTypeOf(row).toEqualTypeOf<Either>(), { columns: some });
costs.groupBy(by).agg({ n: count() }).sort(by);

// Pivots
const cells = <const Values extends readonly string[]>(values: Values) =>
  costs.groupBy('team').pivot('region', values, (c) => c.cost.sum());
expectTypeOf(rowOf(cells(names)).team).toEqualTypeOf<string>();
expectTypeOf(rowOf(cells(names)).north).toEqualTypeOf<number | null | undefined>();
expectTypeOf(rowOf(cells([flag ? 'a' : 'b', 'c']))).toEqualTypeOf<{
  team: string;
  a?: number | null;
  b?: number | null;
  c: number | null;
}>();
expectTypeOf(rowOf(cells(flag ? (['a'] as const) : (['b'] as const))).a).toEqualTypeOf<number | null | undefined>();

// A new column of any name may replace any column.
expectTypeOf(rowOf(costs.derive({ [name]: 1 })).team).toEqualTypeOf<string | number>();
expectTypeOf(rowOf(costs.derive({ ...(flag && { team: 1, extra: 1 }) }))).toEqualTypeOf<{
  region: string;
  team: string | number;
  cost: number;
  extra?: number;
}>();
expectTypeOf(rowOf(costs.deriveRows(() => ({ [name]: 1 }))).team).toEqualTypeOf<string | number>();
expectTypeOf(rowOf(costs.groupBy('team').agg({ [name]: count() })).team).toEqualTypeOf<string>();
expectTypeOf(rowOf(costs.rename({ cost: name })).team).toEqualTypeOf<string>();
expectTypeOf(rowOf(costs.rename({ cost: name })).other).toEqualTypeOf<unknown>();

// Lists
declare const lists: Pipeline<{ region: string[]; team: number[] }>;
expectTypeOf(rowOf(lists.explode(by))).toEqualTypeOf<{ region: string | string[]; team: number | number[] }>();
expectTypeOf(rowOf(lists.explode('team', { position: flag ? 'a' : 'b' })).a).toEqualTypeOf<number | undefined>();
expectTypeOf(rowOf(lists.explode('team', { position: name }))).toEqualTypeOf<{ region: string[]; team: number }>();

// Joins and unions
expectTypeOf(rowOf(costs.join(teams, { on: by, type: 'right' }))).toEqualTypeOf<{
  region: string | null;
  team: string | null;
  cost: number | null;
  region_right?: string;
  team_right?: string;
  size: bigint;
}>();
expectTypeOf(rowOf(costs.join(teams, { on: some, type: 'full' })).team).toEqualTypeOf<string | null>();
expectTypeOf(rowOf(costs.join(teams, { on: { team: by } })).team_right).toEqualTypeOf<string | undefined>();
expectTypeOf(rowOf(costs.join(teams, { on: 'team', suffix: flag ? '1' : '2' })).region1).toEqualTypeOf<
  string | undefined
>();
const numbered = costs.drop(by).join(fromRows([{ cost: 1, team: 1 }]), { on: 'cost' });
expectTypeOf(rowOf(numbered).team).toEqualTypeOf<string | number | undefined>();
expectTypeOf(rowOf(numbered).team_right).toEqualTypeOf<number | undefined>();
expectTypeOf(rowOf(costs.select(by).union(costs.select('team')))).toEqualTypeOf<{
  region?: string | null;
  team: string | null;
}>();
expectTypeOf(rowOf(costs.union(...[teams].slice(1))).size).toEqualTypeOf<bigint | null | undefined>();

// Sources
const files = scanParquet('sales/', { schema: { id: 'int32!' }, fileColumn: by });
expectTypeOf(rowOf(files)).toEqualTypeOf<EitherAnd<{ id: number }>>();
