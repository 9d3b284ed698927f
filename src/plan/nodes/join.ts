import { formatExpression, formatName } from '../bound/format-expression.js';
import { equalityOf, type Join, type OrderedJoin } from '../bound/joins.js';
import type { BoundExpression, JoinKey } from '../bound/plan.js';
import { orderAcross, passThrough } from '../bound/projections.js';
import { estimateJoin } from '../estimates/join-size.js';
import type { Mapper } from '../mapping.js';
import { list, type NodeDefinition } from './definition.js';

export const JOIN: NodeDefinition<Join> = {
  mapExpressions,
  followsInput: false,
  seesOrder: () => false,
  sortedBy: () => [],
  estimate: (step, estimateOf) => estimateJoin(step, estimateOf(step.left), estimateOf(step.right)),
  describe({ type, keys, where, build, left, schema }) {
    const kind = type === 'inner' && keys.length === 0 && !where ? 'cross' : type;
    const mark = type === 'mark' && schema.find(({ name }) => !left.schema.some((field) => field.name === name));
    const title = `Join ${kind}${keys.length > 0 ? ` on ${formatKeys(keys)}` : ''}`;
    return [mark ? `${title} AS ${formatName(mark.name)}` : title, ...formatWhere(where), `build: ${build}`];
  },
};

export const ORDERED_JOIN: NodeDefinition<OrderedJoin> = {
  mapExpressions,
  followsInput: false,
  seesOrder: () => true,
  // The pairs of a key that fills several batches come block by block, and not in the order of their left rows.
  // An as-of join leaves out the sort of its left side where it can.
  sortedBy: ({ type, left, keys, schema }, orderOf) =>
    type === 'backward' || type === 'forward'
      ? []
      : orderAcross(passThrough(schema), orderOf(left).slice(0, type === 'inner' ? keys.length : undefined)),
  estimate({ type, ...step }, estimateOf) {
    const [left, right] = [estimateOf(step.left), estimateOf(step.right)];
    return type === 'backward' || type === 'forward'
      ? { ...left, columns: new Map([...left.columns, ...right.columns]) }
      : estimateJoin({ ...step, op: 'join', type, build: 'right' }, left, right);
  },
  describe({ type, keys, where }) {
    if (type !== 'backward' && type !== 'forward')
      return [`Merge join ${type} on ${formatKeys(keys)}`, ...formatWhere(where)];
    const { left, right } = keys.at(-1)!;
    const nearest = `${formatExpression(left)} ${type === 'backward' ? '>=' : '<='} ${formatExpression(right)}`;
    const by = keys.length > 1 ? ` by ${formatKeys(keys.slice(0, -1))}` : '';
    return [`Join as of ${nearest}${by}`, ...formatWhere(where)];
  },
};

function mapExpressions<Step extends Join | OrderedJoin>(step: Step, map: Mapper<BoundExpression>): Step {
  const keys = step.keys.map((pair) => ({ ...pair, left: map(pair.left), right: map(pair.right) }));
  return { ...step, keys, ...(step.where && { where: map(step.where) }) };
}

function formatKeys(keys: readonly JoinKey[]): string {
  return list(keys.map((pair) => formatExpression(equalityOf(pair))));
}

function formatWhere(where: BoundExpression | undefined): string[] {
  return where ? [`where: ${formatExpression(where)}`] : [];
}
