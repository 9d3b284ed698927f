import { Pipeline } from '../../src/index.js';
import { bind } from '../../src/plan/binder/bind.js';
import type { BoundPlan } from '../../src/plan/bound/plan.js';
import { optimizations } from '../../src/plan/rules/optimize.js';
import type { ColumnStatistics, SourceDescription } from '../../src/plan/statistics/source-description.js';
import { parseSchema } from '../../src/types/type-names.js';
import { outline } from './plans.js';

interface TableOptions {
  /** Without it, the table is a stream. */
  readonly rows?: number;
  readonly columns?: Record<string, ColumnStatistics>;
}

/** A source that can be planned but not read. One with `rows` is repeatable, as Parquet is. */
export function table(label: string, schema: object, { rows, columns = {} }: TableOptions = {}): Pipeline {
  const statistics = rows === undefined ? undefined : { rows, columns: new Map(Object.entries(columns)) };
  const source = { label, schema: parseSchema(schema), statistics };
  return new Pipeline({ op: 'source', source: source as never, repeatable: rows !== undefined });
}

async function bindTables({ plan }: Pick<Pipeline, 'plan'>): Promise<[BoundPlan, SourceDescription[]]> {
  const sources: SourceDescription[] = [];
  const open = async (source: object) => ({ ...(source as SourceDescription), id: sources.push(source as never) - 1 });
  return [await bind(plan, open), sources];
}

export const optimize = (plan: BoundPlan, sources: SourceDescription[] = []) =>
  optimizations(sources).reduce((rewritten, rule) => rule(rewritten), plan);

export const boundPlan = async (pipeline: Pick<Pipeline, 'plan'>) => (await bindTables(pipeline))[0];
export const optimizedPlan = async (pipeline: Pick<Pipeline, 'plan'>) => optimize(...(await bindTables(pipeline)));

/** The lines of `explain` that match. */
export const linesOf = (plan: BoundPlan, pattern: RegExp) => outline(plan).filter((line) => pattern.test(line));
