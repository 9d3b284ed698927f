import { type DataType, INTEGER, isExact, namesOf, rangeOf, scaleOf } from '../../../types/data-type.js';
import { aggregatesOf, gatherBy, groupBy, keysOf, type Result } from '../../bound/aggregates.js';
import { columnReference, expressionKey } from '../../bound/expressions.js';
import type { Arithmetic, BoundAggregate, BoundExpression, BoundPlan, BoundStep } from '../../bound/plan.js';
import { type Definition, project } from '../../bound/projections.js';
import { freshName } from '../../fresh-name.js';
import { addsUp, widestSum } from '../../lowering/subtotals.js';

/** A sum and a count take the place of the sums that share a term, which gains nothing for fewer than this many. */
const LEAST_SHARING = 3;

/** The result `sum(term + offset)` or `sum(term - offset)`, of exact numbers whose types let no row overflow. */
interface OffsetSum {
  readonly result: Result;
  readonly how: Arithmetic;
  readonly term: BoundExpression;
  readonly offset: BoundExpression;
}

/** Computes the sums of `x + 1`, `x + 2` and so on from the sum and the count of `x`. */
export function shareSums(step: BoundStep<'aggregate'>): BoundPlan {
  if (step.aggregates.length < LEAST_SHARING) return step;
  const families = gatherBy(aggregatesOf(step).flatMap(asOffsetSum), ({ term }) => expressionKey(term)).filter(
    (sums) => sums.length >= LEAST_SHARING,
  );
  if (families.length === 0) return step;
  const taken = new Set(namesOf(step.schema));
  const added: Result[] = [];
  function add(aggregate: BoundAggregate): BoundExpression {
    const field = { name: freshName(aggregate.fn, taken), type: aggregate.type, nullable: aggregate.fn === 'sum' };
    added.push({ aggregate, field });
    return columnReference(field);
  }
  const computed = new Map<string, BoundExpression>();
  for (const sums of families) {
    const input = sums[0]!.term;
    const wide = widestSum(input.type);
    const [sum, count] = [add({ fn: 'sum', input, type: wide }), add({ fn: 'count', input, type: INTEGER })];
    for (const { result, how, offset } of sums) {
      const { name, type, nullable } = result.field;
      computed.set(name, { ...arithmetic(how, sum, arithmetic('mul', count, offset, wide), type), nullable });
    }
  }
  const others = aggregatesOf(step).filter(({ field }) => !computed.has(field.name));
  const columns = step.schema.map(
    (field): Definition => [field.name, computed.get(field.name) ?? columnReference(field)],
  );
  return project(groupBy(step.input, keysOf(step), [...others, ...added]), columns);
}

function asOffsetSum(result: Result): OffsetSum[] {
  const { fn, input, type } = result.aggregate;
  if (fn !== 'sum' || input?.op !== 'arithmetic' || !isExact(type) || !addsUp(result.aggregate)) return [];
  const { how, args } = input;
  const [term, offset] = how === 'add' && args[0].op === 'literal' ? [args[1], args[0]] : args;
  if ((how !== 'add' && how !== 'sub') || offset.op !== 'literal' || offset.value === null) return [];
  if (scaleOf(term.type) !== scaleOf(type)) return [];
  // The shared sum computes no row's value, so it would miss the error of a row that overflows.
  const change = (how === 'add' ? 1n : -1n) * BigInt(offset.value as string);
  const [[least, greatest], [lowest, highest]] = [rangeOf(term.type), rangeOf(input.type)];
  return least + change >= lowest && greatest + change <= highest ? [{ result, how, term, offset }] : [];
}

function arithmetic(how: Arithmetic, left: BoundExpression, right: BoundExpression, type: DataType): BoundExpression {
  return { op: 'arithmetic', how, args: [left, right], type, nullable: left.nullable };
}
