import { quote } from '../../errors/spillway-error.js';
import type { DataType } from '../../types/data-type.js';
import { formatAggregate } from '../bound/aggregates.js';
import { formatExpression, formatName } from '../bound/format-expression.js';
import { equalityOf } from '../bound/joins.js';
import type { BoundPlan, BoundStep } from '../bound/plan.js';
import { type Definition, definitionsOf } from '../bound/projections.js';
import { resultsOf } from '../bound/windows.js';
import { formatReshaping } from '../nodes/reshaping.js';
import { formatSortKey, formatWindow } from './format-window.js';

/** A step as `explain` shows it, without its inputs. No line holds a control character. */
export function describe(plan: BoundPlan): { readonly title: string; readonly details: readonly string[] } {
  const box = (title: string, details: readonly string[] = []) => ({ title, details });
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
    case 'shared':
      return box('Shared');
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
