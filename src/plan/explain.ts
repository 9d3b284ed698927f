import { quote } from '../errors.js';
import type { BoundPlan, BoundSortKey, BoundStep } from './bound.js';
import { formatExpression, formatName } from './format-expression.js';
import { type Definition, definitionsOf } from './projections.js';
import type { DataType } from './types.js';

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
export function explain(plan: BoundPlan, format: 'text' | 'mermaid'): string {
  const box = describe(plan);
  return (format === 'mermaid' ? drawFlowchart(box) : drawTree(box)).join('\n');
}

function describe(plan: BoundPlan): Box {
  const box = (title: string, details: readonly string[] = []): Box => ({
    title,
    details,
    inputs: plan.op === 'scan' ? [] : [describe(plan.input)],
  });
  switch (plan.op) {
    case 'scan':
      return box(`Scan ${quote(plan.label)}`, [
        `columns: ${list(plan.schema.flatMap(({ name, type }) => leavesOf(formatName(name), type)))}`,
        ...plan.filters.map((filter) => `filter: ${formatExpression(filter)}`),
        ...(plan.limit === undefined ? [] : [`limit: ${plan.limit}`]),
      ]);
    case 'filter':
      return box(`Filter ${formatExpression(plan.condition)}`);
    case 'project':
      return box(`Project ${list(definitionsOf(plan).map(formatDefinition))}`);
    case 'limit':
      return box(`Limit ${plan.count}${plan.offset > 0 ? ` offset ${plan.offset}` : ''}`);
    case 'sort':
      return box(`Sort ${list(plan.keys.map(formatSortKey))}`);
    case 'aggregate': {
      const keys = plan.keys.map((key, index) => formatDefinition([plan.schema[index]!.name, key]));
      return box(keys.length > 0 ? `Aggregate by ${list(keys)}` : 'Aggregate', formatAggregates(plan));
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

function formatSortKey({ expression, descending, nullsFirst }: BoundSortKey): string {
  return `${formatExpression(expression)}${descending ? ' DESC' : ''}${nullsFirst ? ' NULLS FIRST' : ''}`;
}

function formatAggregates({ keys, aggregates, schema }: BoundStep<'aggregate'>): string[] {
  return aggregates.map(({ fn, input }, index) => {
    return `${fn}(${input ? formatExpression(input) : '*'}) AS ${formatName(schema[keys.length + index]!.name)}`;
  });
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
