// Branches are brought together by a union, in which each has columns of its own that are null in the rows of the
// others, and by a last grouping that takes each result from the rows of its branch. Unlike a join, that treats null
// keys alike.

import { type Field, INT32, type Schema } from '../../types/data-type.js';
import { firstOf, mapOperands, type Result } from '../bound/aggregates.js';
import { compare } from '../bound/conditions.js';
import { columnReference, constant, replaceColumns } from '../bound/expressions.js';
import type { BoundExpression, BoundPlan } from '../bound/plan.js';
import { type Definition, passThrough, project, withOnly } from '../bound/projections.js';
import type { Branch } from './branches.js';
import type { Grouping } from './grouping.js';

/** What a branch leaves to the last grouping, in terms of the union's columns. */
interface Member {
  /** The results that it has computed, each as the first value in its rows. */
  readonly finished: readonly Result[];
  /** The lists that are still to be made, and what to sort their items by. */
  readonly lists: readonly Result[];
  readonly order: readonly BoundExpression[];
}

/** The plan that puts out `schema`: the keys, and the results of all branches. */
export function combine(grouping: Grouping, branches: readonly Branch[], schema: Schema): BoundPlan {
  const { union, members } = unite(grouping, branches, schema.slice(0, grouping.keys.length));
  const rows = grouping.over(union);
  const finished = members.flatMap((member) => member.finished);
  const hasLists = members.some(({ lists }) => lists.length > 0);
  return withOnly(hasLists ? withLists(rows, members, finished) : rows.aggregate(finished), schema);
}

function unite(grouping: Grouping, branches: readonly Branch[], keys: Schema): { union: BoundPlan; members: Member[] } {
  const tag: Field = { name: grouping.freshName('branch'), type: INT32, nullable: false };
  const plans = branches.map((branch) => ('op' in branch ? branch : branch.rows.input));
  const places = plans.map(({ schema }) =>
    schema.slice(keys.length).map((source) => ({
      source,
      target: { name: grouping.freshName(source.name), type: source.type, nullable: true },
    })),
  );
  const tagOf = (index: number): BoundExpression => constant(String(index), INT32);
  const inputs = plans.map((plan, index) => {
    const columns = places.flatMap((owned, owner) =>
      owned.map(
        ({ source, target }): Definition => [
          target.name,
          owner === index ? columnReference(source) : constant(null, target.type),
        ],
      ),
    );
    return project(plan, [...passThrough(keys), ...columns, [tag.name, tagOf(index)]]);
  });
  const members = branches.map((branch, index): Member => {
    const columns = new Map(places[index]!.map(({ source, target }) => [source.name, columnReference(target)]));
    const translate = (expression: BoundExpression): BoundExpression => replaceColumns(expression, columns);
    const where = compare('eq', columnReference(tag), tagOf(index));
    const inUnion = ({ aggregate, field }: Result): Result => ({
      aggregate: { where, ...mapOperands(aggregate, translate) },
      field,
    });
    return 'op' in branch
      ? { finished: branch.schema.slice(keys.length).map(firstOf).map(inUnion), lists: [], order: [] }
      : { finished: [], lists: branch.results.map(inUnion), order: branch.order.map(translate) };
  });
  const schema = [...keys, ...places.flat().map(({ target }) => target), tag];
  return { union: { op: 'union', inputs, schema }, members };
}

/**
 * A hash table would copy a long list several times, and hold many at once. So lists are made only by the last
 * grouping, which then sorts, and takes each `finished` result as a list of one item. A set's order is null in other
 * branches' rows, so it leaves theirs alone.
 */
function withLists(rows: Grouping, members: readonly Member[], finished: readonly Result[]): BoundPlan {
  const order = members.flatMap((member) => member.order);
  const lists = members.flatMap((member) => member.lists);
  const singles = finished.map(({ aggregate }) =>
    rows.intermediate({
      ...aggregate,
      fn: 'list',
      type: { kind: 'list', item: { type: aggregate.type, nullable: true } },
    }),
  );
  const items = finished.map(
    ({ field: { name, type, nullable } }, index): Definition => [
      name,
      { op: 'get', args: [singles[index]!.column, constant('0', INT32)], type, nullable },
    ],
  );
  const grouped = rows.aggregateInOrder(order, [...lists, ...singles]);
  return project(grouped, [...passThrough(grouped.schema.slice(0, rows.keys.length + lists.length)), ...items]);
}
