import { conjunctsOf } from '../bound/conditions.js';
import { columnReference } from '../bound/expressions.js';
import { stepsBeneath } from '../bound/inputs.js';
import type { BoundPlan, BoundStep } from '../bound/plan.js';
import { definitionsOf } from '../bound/projections.js';
import { fieldsIn } from '../bound/scan-fields.js';
import { resultsOf } from '../bound/windows.js';
import type { ReshapingStep } from '../nodes/reshaping.js';
import { columnsOfReshaping } from '../nodes/reshaping.js';
import { bottomUp } from '../post-order.js';
import type { SourceDescription, SourceStatistics } from '../statistics/source-description.js';
import { type ColumnEstimate, type Estimate, valuesOf, widthOf } from './estimate.js';
import { estimateJoin } from './join-size.js';
import { afterConditions } from './selectivity.js';

/** What a stream counts as: so many that a join order keeps it out of build sides. */
const STREAM_ROWS = 1e10;

/** The sources of a run, by id. */
export type Sources = readonly Pick<SourceDescription, 'statistics'>[];

/** Guesses at the rows of plans, and remembers each guess. */
export class Estimator {
  readonly #sources: Sources;
  readonly of = bottomUp(stepsBeneath, (plan): Estimate => this.#estimate(plan));

  constructor(sources: Sources) {
    this.#sources = sources;
  }

  #estimate(plan: BoundPlan): Estimate {
    switch (plan.op) {
      case 'scan':
        return estimateScan(plan, this.#sources[plan.source]?.statistics);
      case 'filter':
        return afterConditions(this.of(plan.input), conjunctsOf(plan.condition));
      case 'project': {
        const input = this.of(plan.input);
        return {
          ...input,
          columns: new Map(definitionsOf(plan).map(([name, value]) => [name, valuesOf(value, input)])),
        };
      }
      case 'expand':
      case 'if empty':
      case 'explode':
      case 'sample':
        return estimateReshaping(plan, this.of(plan.input));
      case 'limit':
        return atMost(this.of(plan.input), plan.count);
      case 'sort':
        return atMost(this.of(plan.input), plan.limit ?? Infinity);
      case 'window':
        return withResults(plan, this.of(plan.input));
      case 'aggregate':
        return estimateGroups(plan, this.of(plan.input));
      case 'join':
        return estimateJoin(plan, this.of(plan.left), this.of(plan.right));
      case 'ordered join': {
        const [left, right] = [this.of(plan.left), this.of(plan.right)];
        const { type } = plan;
        if (type === 'backward' || type === 'forward')
          return { ...left, columns: new Map([...left.columns, ...right.columns]) };
        return estimateJoin({ ...plan, op: 'join', type, build: 'right' }, left, right);
      }
      case 'union':
        return estimateUnion(
          plan,
          plan.inputs.map((input) => this.of(input)),
        );
      case 'shared':
        return this.of(plan.input);
    }
  }
}

function estimateScan(scan: BoundStep<'scan'>, statistics: SourceStatistics | undefined): Estimate {
  const rows = Math.max(statistics?.rows ?? STREAM_ROWS, 1);
  const columns = new Map<string, ColumnEstimate>();
  for (const { name, type } of [...scan.schema, ...scan.filters.flatMap(fieldsIn)]) {
    const known = statistics?.columns.get(name);
    columns.set(name, { ...known, width: known?.width ?? widthOf(type), most: rows, table: scan });
  }
  return afterConditions({ rows, known: statistics !== undefined, columns }, scan.filters);
}

function atMost(input: Estimate, count: number): Estimate {
  return count < input.rows ? { ...input, rows: Math.max(count, 1), known: true } : input;
}

function withResults(step: BoundStep<'window'>, input: Estimate): Estimate {
  const columns = new Map(input.columns);
  for (const { field } of resultsOf(step))
    columns.set(field.name, { width: widthOf(field.type), most: input.rows, table: step });
  return { ...input, columns };
}

function estimateGroups(step: BoundStep<'aggregate'>, input: Estimate): Estimate {
  const keys = step.keys.map((key) => valuesOf(key, input));
  // The keys from one table have no more combinations than it has rows.
  const byTable = new Map<object, number>();
  for (const { table, distinct, most } of keys) {
    const before = byTable.get(table) ?? 1;
    byTable.set(table, Math.max(before, Math.min(before * (distinct ?? most), most)));
  }
  const combinations = [...byTable.values()].reduce((all, count) => all * count, 1);
  const rows = Math.min(combinations, input.rows);
  const columns = step.schema.map(({ name, type }, position): [string, ColumnEstimate] => {
    const key = keys[position];
    if (!key) return [name, { width: widthOf(type), most: rows, table: step }];
    return [name, keys.length === 1 && input.known ? { ...key, groups: rows } : key];
  });
  return { rows, known: input.known || keys.length === 0, columns: new Map(columns) };
}

/** The inputs are taken to be parts of one table, with the same kinds of values. */
function estimateUnion(step: BoundStep<'union'>, inputs: readonly Estimate[]): Estimate {
  const sum = (counts: readonly number[]): number => counts.reduce((total, count) => total + count, 0);
  const rows = sum(inputs.map((input) => input.rows));
  const columns = step.schema.map(({ name }, position): [string, ColumnEstimate] => {
    const parts = inputs.map((input, index) => valuesOf(columnReference(step.inputs[index]!.schema[position]!), input));
    const width = sum(parts.map((part, index) => part.width * inputs[index]!.rows)) / rows;
    const isCounted = parts.every(({ distinct }) => distinct !== undefined);
    const distinct = isCounted ? parts.reduce((most, part) => Math.max(most, part.distinct!), 0) : undefined;
    return [name, { width, distinct, most: sum(parts.map(({ most }) => most)), table: step }];
  });
  return { rows, known: inputs.every(({ known }) => known), columns: new Map(columns) };
}

/** A guess, since footers do not say. */
const ITEMS_PER_LIST = 4;

export function estimateReshaping(step: ReshapingStep, input: Estimate): Estimate {
  const rows = Math.max(1, input.rows * growthOf(step));
  const columns = new Map(input.columns);
  for (const { name, type } of columnsOfReshaping(step).added)
    columns.set(name, { width: widthOf(type), most: rows, table: step });
  return { ...input, rows, columns };
}

function growthOf(step: ReshapingStep): number {
  if (step.op === 'expand') return step.variants.length;
  if (step.op === 'explode') return ITEMS_PER_LIST;
  return step.op === 'sample' ? step.fraction : 1;
}
