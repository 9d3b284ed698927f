import type { Literal } from '../../literals/literals.js';
import type { LogicalExpression } from '../../logical/plan.js';
import type { Scope } from './scope.js';

/** Fewer comparisons than this are quick enough as they are written. */
const LEAST_EQUALITIES = 64;

function asEquality(link: LogicalExpression): { name: string; literal: Literal } | undefined {
  if (link.op !== 'compare' || link.how !== 'eq') return undefined;
  const [subject, value] = link.args;
  if (subject.op !== 'column' || subject.side || value.op !== 'literal') return undefined;
  return { name: subject.name, literal: value.literal };
}

/** The operands of an `or`, with one `isIn` in place of a column's many comparisons with literals. */
export function withLists(links: readonly LogicalExpression[], scope: Scope): readonly LogicalExpression[] {
  if (links.length < LEAST_EQUALITIES) return links;
  const equalities = links.map(asEquality);
  const lists = new Map<string, Literal[]>();
  for (const { name, literal } of equalities.filter((equality) => equality !== undefined)) {
    if (!lists.has(name)) lists.set(name, []);
    lists.get(name)!.push(literal);
  }
  for (const [name, values] of lists) {
    // A variant is converted to the type of each literal in turn.
    if (values.length < LEAST_EQUALITIES || scope.column(name).type.kind === 'variant') lists.delete(name);
  }
  return [
    ...[...lists].map(([name, values]): LogicalExpression => ({ op: 'isIn', args: [{ op: 'column', name }], values })),
    ...links.filter((_, index) => !(equalities[index] && lists.has(equalities[index].name))),
  ];
}
