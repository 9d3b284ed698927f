import { invalidPlan } from '../../errors/messages.js';
import { manyValues } from '../../plan/binder/bind-aggregate.js';
import { namesIn } from '../../plan/binder/columns/demand.js';
import { freshName } from '../../plan/fresh-name.js';
import { toLiteral } from '../../plan/literals/literals.js';
import { type LogicalExpression, type LogicalStep, type NamedExpression, nodesIn } from '../../plan/logical/plan.js';
import { nodesOutsideAggregates, rewriteNodes } from '../../plan/logical/walks.js';
import { checkNames, checkText, wrongArgument } from '../arguments.js';
import { resolveOneOrSeveral } from '../expression/resolve.js';
import type { GroupKeys } from './group-keys.js';

type Steps = [LogicalStep, ...LogicalStep[]];

const PIVOT_TYPES = ['string', 'number', 'bigint', 'boolean'];

/** The aggregates that are 0, and not null, over no rows. */
const COUNTS: ReadonlySet<string> = new Set(['count', 'countDistinct', 'approxCountDistinct']);

/** The steps for `pivot`, whose arguments after the name are the aggregates, perhaps after a list of values. */
export function pivot(keys: GroupKeys, name: unknown, args: readonly unknown[]): Steps {
  const column = checkText('pivot', "a column's name first", name);
  const [first, second] = args;
  if (args.length <= 1 && !Array.isArray(first)) return findingValues(keys, column, cellsOf(first));
  if (!Array.isArray(first) || first.length === 0)
    throw wrongArgument('pivot', 'an array of one or more values', first);
  return [overValues(keys, column, first, cellsOf(second))];
}

/** What to compute for each value, under the text that follows the value in the column's name. */
function cellsOf(aggregates: unknown): NamedExpression[] {
  const cells = resolveOneOrSeveral('pivot', aggregates);
  const aggregatesRows = ({ expression }: { expression: LogicalExpression }): boolean =>
    nodesIn([expression]).some(({ op }) => op === 'aggregate');
  if (cells.length === 0 || !cells.every(aggregatesRows))
    throw invalidPlan('pivot() needs an aggregate last, such as (c) => c.price.sum(), or an object of them.');
  return cells.map(({ name, expression }) => ({ name: name === undefined ? '' : `_${name}`, expression }));
}

/** Each cell once for each value, over the rows that have it. */
function overValues(keys: GroupKeys, name: string, values: unknown[], cells: NamedExpression[]): LogicalStep {
  const column: LogicalExpression = { op: 'column', name };
  const columns = values.flatMap((value) => {
    if (value !== null && !PIVOT_TYPES.includes(typeof value))
      throw wrongArgument(
        'pivot',
        'values that can name columns: text (ISO for dates), numbers, booleans or null',
        value,
      );
    const hasValue: LogicalExpression =
      value === null
        ? { op: 'isNull', args: [column] }
        : { op: 'compare', how: 'eq', args: [column, { op: 'literal', literal: toLiteral(value) }] };
    const own = rewriteCells(cells, (node) =>
      node.op === 'aggregate'
        ? { ...node, where: node.where ? { op: 'and', args: [hasValue, node.where] } : hasValue }
        : node,
    );
    return own.map((cell) => ({ ...cell, name: String(value) + cell.name }));
  });
  checkNames(
    'pivot',
    columns.map((made) => made.name),
  );
  return { op: 'aggregate', ...keys, columns };
}

/** A grouping by the keys and the pivot's column, and the step that spreads its aggregates over columns. */
function findingValues({ keys, computed }: GroupKeys, name: string, cells: NamedExpression[]): Steps {
  const roots = cells.map(({ expression }) => expression);
  const outside = nodesOutsideAggregates(roots);
  for (const node of outside) if (node.op === 'column' && !keys.includes(node.name)) throw manyValues(node.name);

  const taken = new Set([...keys, ...namesIn(roots), name]);
  const subject = keys.includes(name) ? freshName(name, taken) : name;
  const copy: NamedExpression[] = subject === name ? [] : [{ name: subject, expression: { op: 'column', name } }];
  const names = new Map(
    outside.flatMap((node) => (node.op === 'aggregate' ? [[node, freshName(node.fn, taken)]] : [])),
  );
  const columns = [...names].map(([expression, own]) => ({ name: own, expression }));
  const spread = rewriteCells(cells, (node, original) => {
    if (original.op !== 'aggregate' || !names.has(original)) return node;
    const result: LogicalExpression = { op: 'column', name: names.get(original)! };
    if (!COUNTS.has(original.fn)) return result;
    return { op: 'coalesce', args: [result, { op: 'literal', literal: toLiteral(0) }] };
  });
  return [
    { op: 'aggregate', keys: [...keys, subject], computed: [...computed, ...copy], pivoted: name, columns },
    { op: 'pivot', keys, name, cells: spread },
  ];
}

function rewriteCells(cells: NamedExpression[], rewrite: Parameters<typeof rewriteNodes>[1]): NamedExpression[] {
  const rewritten = rewriteNodes(
    cells.map(({ expression }) => expression),
    rewrite,
  );
  return cells.map(({ name }, index) => ({ name, expression: rewritten[index]! }));
}
