import { quote } from '../../errors/spillway-error.js';
import type { DataType } from '../../types/data-type.js';
import { formatAggregate } from '../bound/aggregates.js';
import { formatExpression, formatName } from '../bound/format-expression.js';
import { feederOf, inputsOf } from '../bound/inputs.js';
import { equalityOf } from '../bound/joins.js';
import type { BoundPlan, BoundStep } from '../bound/plan.js';
import { type Definition, definitionsOf } from '../bound/projections.js';
import { resultsOf } from '../bound/windows.js';
import { formatReshaping } from '../nodes/reshaping.js';
import { postOrder } from '../post-order.js';
import { formatSortKey, formatWindow } from './format-window.js';

/** Further lines to show for some steps. */
type Notes = ReadonlyMap<BoundPlan, readonly string[]>;

/** One step as people read it. No line holds a control character. */
interface Box {
  readonly title: string;
  readonly details: readonly string[];
  readonly inputs: Box[];
}

/** Steps deeper than this start again at the margin, or the text would grow by the square of a plan's length. */
const MAX_INDENTS = 100;

/**
 * The plan as an indented tree with the last step on top, or as a Mermaid flowchart.
 *
 * @example
 * explain(plan, 'text');
 * // Limit 10
 * // └─ Scan "sales.parquet"
 * //      columns: region, price
 * //      filter: qty > 5
 * //      limit: 10
 */
export function explain(plan: BoundPlan, format: 'text' | 'mermaid', notes: Notes = new Map()): string {
  const box = boxesOf(plan, notes);
  return (format === 'mermaid' ? drawFlowchart(box) : drawTree(box)).join('\n');
}

/** Describes each step before its inputs, without recursing. */
function boxesOf(root: BoundPlan, notes: Notes): Box {
  const numbers = new Map<number, number>();
  const top: Box[] = [];
  const pending = [{ plan: root, siblings: top }];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { plan, siblings } = next;
    if (plan.op === 'shared' && plan.streams) {
      pending.push({ plan: plan.input, siblings });
      continue;
    }
    const feeder = plan.op === 'shared' && numbers.has(plan.id) ? undefined : feederOf(plan);
    const box = describe(plan, numbers, notes);
    siblings.push(box);
    for (const input of feeder ? [feeder] : inputsOf(plan).toReversed())
      pending.push({ plan: input, siblings: box.inputs });
  }
  return top[0]!;
}

/** A step, without its inputs. `numbers` has the shared steps that are drawn already, by id. */
function describe(plan: BoundPlan, numbers: Map<number, number>, notes: Notes): Box {
  const box = (title: string, details: readonly string[] = []): Box => ({
    title,
    details: [...details, ...(notes.get(plan) ?? [])],
    inputs: [],
  });
  switch (plan.op) {
    case 'scan':
      return box(plan.subplan ? plan.label : `Scan ${quote(plan.label)}`, [
        `columns: ${list(plan.schema.flatMap(({ name, type }) => leavesOf(formatName(name), type)))}`,
        ...plan.filters.map((filter) => `filter: ${formatExpression(filter)}`),
        ...(plan.limit === undefined ? [] : [`limit: ${plan.limit}`]),
      ]);
    case 'filter':
      return box(`Filter ${formatExpression(plan.condition)}`);
    case 'project':
      return box(`Project ${list(definitionsOf(plan).map(formatDefinition))}`);
    case 'expand':
    case 'if empty':
    case 'explode':
    case 'sample':
      return box(...formatReshaping(plan));
    case 'limit':
      return box(`Limit ${plan.count}${plan.offset > 0 ? ` offset ${plan.offset}` : ''}`);
    case 'sort':
      return box(`Sort ${list(plan.keys.map(formatSortKey))}`, [
        ...(plan.limit === undefined ? [] : [`top: ${plan.limit}`]),
        ...(plan.perGroup ? [`top: ${plan.perGroup.count} of each partition`] : []),
      ]);
    case 'window':
      return box(
        'Window',
        resultsOf(plan).map(({ window, field }) => `${formatWindow(window)} AS ${formatName(field.name)}`),
      );
    case 'aggregate': {
      const keys = plan.keys.map((key, index) => formatDefinition([plan.schema[index]!.name, key]));
      const title = plan.sorted ? 'Aggregate in order' : 'Aggregate';
      return box(keys.length > 0 ? `${title} by ${list(keys)}` : title, formatAggregates(plan));
    }
    case 'join':
      return box(formatJoin(plan), [
        ...(plan.where ? [`where: ${formatExpression(plan.where)}`] : []),
        `build: ${plan.build}`,
      ]);
    case 'ordered join':
      return box(formatOrderedJoin(plan), plan.where ? [`where: ${formatExpression(plan.where)}`] : []);
    case 'union':
      return box('Union');
    case 'shared': {
      if (numbers.has(plan.id)) return box(`Shared ${numbers.get(plan.id)}, again`);
      numbers.set(plan.id, numbers.size + 1);
      return box(`Shared ${numbers.size}`);
    }
  }
}

/** The paths to the flat values in a column, such as `items[].price`. */
function leavesOf(path: string, type: DataType): string[] {
  if (type.kind === 'list') return leavesOf(`${path}[]`, type.item.type);
  if (type.kind === 'map')
    return [...leavesOf(`${path}[key]`, type.key), ...leavesOf(`${path}[value]`, type.value.type)];
  if (type.kind === 'struct' && type.fields.length > 0) {
    return type.fields.flatMap((field) => leavesOf(`${path}.${formatName(field.name)}`, field.type));
  }
  if (type.kind === 'variant' && type.paths) return type.paths.map((keys) => [path, ...keys.map(formatName)].join('.'));
  return [path];
}

function list(items: readonly string[]): string {
  return items.length > 0 ? items.join(', ') : '(none)';
}

function formatDefinition([name, expression]: Definition): string {
  const text = formatExpression(expression);
  return expression.op === 'column' && expression.name === name ? text : `${text} AS ${formatName(name)}`;
}

function formatJoin({ type, keys, where, left, schema }: BoundStep<'join'>): string {
  const kind = type === 'inner' && keys.length === 0 && !where ? 'cross' : type;
  const pairs = keys.map((pair) => formatExpression(equalityOf(pair)));
  const mark = type === 'mark' && schema.find(({ name }) => !left.schema.some((field) => field.name === name));
  return `Join ${kind}${keys.length > 0 ? ` on ${list(pairs)}` : ''}${mark ? ` AS ${formatName(mark.name)}` : ''}`;
}

function formatOrderedJoin({ type, keys }: BoundStep<'ordered join'>): string {
  const pairs = keys.map((pair) => formatExpression(equalityOf(pair)));
  if (type !== 'backward' && type !== 'forward') return `Merge join ${type} on ${list(pairs)}`;
  const { left, right } = keys.at(-1)!;
  const nearest = `${formatExpression(left)} ${type === 'backward' ? '>=' : '<='} ${formatExpression(right)}`;
  return `Join as of ${nearest}${keys.length > 1 ? ` by ${list(pairs.slice(0, -1))}` : ''}`;
}

function formatAggregates({ keys, aggregates, schema }: BoundStep<'aggregate'>): string[] {
  return aggregates.map(
    (aggregate, index) => `${formatAggregate(aggregate)} AS ${formatName(schema[keys.length + index]!.name)}`,
  );
}

function drawTree(root: Box): string[] {
  const lines: string[] = [];
  const parts = [root];
  function draw(box: Box, first: string, rest: string, depth: number): void {
    const { title, details, inputs } = box;
    if (depth >= MAX_INDENTS && inputs.length > 0) {
      lines.push(`${first}(see part ${parts.push(box)})`);
      return;
    }
    lines.push(first + title);
    for (const detail of details) lines.push(rest + (inputs.length > 0 ? '│ ' : '  ') + detail);
    for (const [index, input] of inputs.entries()) {
      const [branch, stem] = index === inputs.length - 1 ? ['└─ ', '   '] : ['├─ ', '│  '];
      draw(input, rest + branch, rest + stem, depth + 1);
    }
  }
  for (const [index, part] of parts.entries()) {
    if (index > 0) lines.push('', `Part ${index + 1}:`);
    draw(part, '', '', 0);
  }
  return lines;
}

function drawFlowchart(root: Box): string[] {
  const lines = ['flowchart TD'];
  const ids = new Map<Box, string>();
  for (const box of postOrder([root], ({ inputs }) => inputs)) {
    const id = `step${ids.size + 1}`;
    ids.set(box, id);
    lines.push(`  ${id}["${[box.title, ...box.details].map(escapeMermaid).join('<br/>')}"]`);
    for (const input of box.inputs) lines.push(`  ${ids.get(input)} --> ${id}`);
  }
  return lines;
}

/** Mermaid reads HTML, Markdown, icons and directives inside a label, so all but plain text becomes character codes. */
function escapeMermaid(text: string): string {
  return text.replace(/[^\p{L}\p{N} ,.()=+/'-]/gu, (character) => `#${character.codePointAt(0)};`);
}
