import { quote } from '../errors.js';
import { formatAggregate } from './aggregates.js';
import type { BoundPlan, BoundStep } from './bound.js';
import { formatExpression, formatName } from './format-expression.js';
import { formatSortKey, formatWindow } from './format-window.js';
import { inputsOf } from './inputs.js';
import { equalityOf } from './joins.js';
import { type Definition, definitionsOf } from './projections.js';
import { formatReshaping } from './reshaping.js';
import type { DataType } from './types.js';
import { resultsOf } from './windows.js';

/** Further lines to show for some steps. */
type Notes = ReadonlyMap<BoundPlan, readonly string[]>;

/** One step as people read it. No line holds a control character. */
interface Box {
  readonly title: string;
  readonly details: readonly string[];
  readonly inputs: readonly Box[];
}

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
  const box = describe(plan, new Map(), notes);
  return (format === 'mermaid' ? drawFlowchart(box) : drawTree(box)).join('\n');
}

/** `numbers` has the shared steps that are drawn already, by id. */
function describe(plan: BoundPlan, numbers: Map<number, number>, notes: Notes): Box {
  const box = (title: string, details: readonly string[] = []): Box => ({
    title,
    details: [...details, ...(notes.get(plan) ?? [])],
    inputs: inputsOf(plan).map((input) => describe(input, numbers, notes)),
  });
  switch (plan.op) {
    case 'scan': {
      const scan = box(plan.stage ? plan.label : `Scan ${quote(plan.label)}`, [
        `columns: ${list(plan.schema.flatMap(({ name, type }) => leavesOf(formatName(name), type)))}`,
        ...plan.filters.map((filter) => `filter: ${formatExpression(filter)}`),
        ...(plan.limit === undefined ? [] : [`limit: ${plan.limit}`]),
      ]);
      return plan.stage ? { ...scan, inputs: [describe(plan.stage, numbers, notes)] } : scan;
    }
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
      return { ...box(`Shared ${numbers.size}`), inputs: [describe(plan.input, numbers, notes)] };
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

function drawTree({ title, details, inputs }: Box): string[] {
  const gutter = inputs.length > 0 ? '│ ' : '  ';
  const branches = inputs.flatMap((input, index) => {
    const [first, rest] = index === inputs.length - 1 ? ['└─ ', '   '] : ['├─ ', '│  '];
    return drawTree(input).map((line, row) => (row === 0 ? first : rest) + line);
  });
  return [title, ...details.map((detail) => gutter + detail), ...branches];
}

function drawFlowchart(root: Box): string[] {
  const lines = ['flowchart TD'];
  let steps = 0;
  const draw = ({ title, details, inputs }: Box): string => {
    const sources = inputs.map(draw);
    const id = `step${++steps}`;
    lines.push(`  ${id}["${[title, ...details].map(escapeMermaid).join('<br/>')}"]`);
    for (const source of sources) lines.push(`  ${source} --> ${id}`);
    return id;
  };
  draw(root);
  return lines;
}

/** Mermaid reads HTML, Markdown, icons and directives inside a label, so all but plain text becomes character codes. */
function escapeMermaid(text: string): string {
  return text.replace(/[^\p{L}\p{N} ,.()=+/'-]/gu, (character) => `#${character.codePointAt(0)};`);
}
