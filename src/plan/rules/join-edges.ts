import { columnsOf, expressionKey } from '../bound/expressions.js';
import { type Join, joinOn, withConditions } from '../bound/joins.js';
import type { BoundExpression, BoundPlan, JoinKey } from '../bound/plan.js';
import { expressionsOf } from '../nodes/definitions.js';
import type { JoinGraph } from './join-graph.js';

/** Some relations of a graph, joined. `set` has a bit for each. */
export interface JoinedRelations {
  readonly set: number;
  readonly plan: BoundPlan;
}

/** An expression, and the set of relations that it reads. */
interface Placed {
  readonly set: number;
  readonly expression: BoundExpression;
}

const isSubset = (inner: number, outer: number): boolean => (inner & ~outer) === 0;
const isSingle = (set: number): boolean => set !== 0 && (set & (set - 1)) === 0;

/** Which parts of a graph can be joined with which, and on what. Equality is transitive, which adds to the ways. */
export class JoinEdges {
  /** Keys, each of one relation, that are all equal in the result. */
  #classes: Placed[][] = [];
  readonly #others: Placed[] = [];
  /** By the bit of its right side, each semi or anti join, and the other relations that it reads. */
  readonly #filtering = new Map<number, { join: Join; needs: number }>();
  /** The relations of each class and of each other condition. Most pairs of parts have none in common. */
  readonly #links: readonly number[];

  constructor({ relations, conditions }: JoinGraph) {
    const bits = new Map(relations.flatMap(({ plan }, index) => plan.schema.map(({ name }) => [name, 1 << index])));
    const setOf = (...expressions: BoundExpression[]): number =>
      [...columnsOf(expressions)].reduce((set, name) => set | bits.get(name)!, 0);
    const place = (expression: BoundExpression): Placed => ({ set: setOf(expression), expression });
    for (const condition of conditions) {
      const operands = condition.op === 'compare' && condition.how === 'eq' ? condition.args.map(place) : [];
      const isKey = operands.length > 0 && operands.every(({ set }) => isSingle(set)) && !isSingle(setOf(condition));
      if (isKey) this.#equate(operands);
      else this.#others.push(place(condition));
    }
    const ofClasses = this.#classes.map((members) => members.reduce((all, { set }) => all | set, 0));
    this.#links = [...ofClasses, ...this.#others.map(({ set }) => set)];
    for (const [index, { filtering: join }] of relations.entries()) {
      if (join) this.#filtering.set(1 << index, { join, needs: setOf(...expressionsOf(join)) & ~(1 << index) });
    }
  }

  /** Whether every condition has a join to go to, which one on a single relation has not. */
  get areComplete(): boolean {
    return this.#others.every(({ set }) => set !== 0 && !isSingle(set));
  }

  /** The join of two parts that share no relation, unless no condition links them. */
  join(first: JoinedRelations, second: JoinedRelations): Join | undefined {
    const [left, right] = this.#filtering.has(first.set) ? [second, first] : [first, second];
    const sides = { left: left.plan, right: right.plan };
    const filtering = this.#filtering.get(right.set);
    if (filtering) {
      const fits = !this.#filtering.has(left.set) && isSubset(filtering.needs, left.set);
      return fits ? { ...filtering.join, ...sides, schema: left.plan.schema } : undefined;
    }
    if (!this.#links.some((set) => set & left.set && set & right.set)) return undefined;
    const keys = this.#classes.flatMap((members) => keysBetween(members, left.set, right.set));
    const others = this.#others.filter(
      ({ set }) => isSubset(set, left.set | right.set) && set & left.set && set & right.set,
    );
    if (keys.length + others.length === 0) return undefined;
    const join = joinOn('inner', left.plan, right.plan, keys);
    const conditions = others.map(({ expression }) => expression);
    return conditions.length === 0 ? join : withConditions(join, conditions);
  }

  #equate(operands: readonly Placed[]): void {
    const keyOf = ({ expression }: Placed): string => expressionKey(expression);
    const keys = operands.map(keyOf);
    const linked = this.#classes.filter((members) => members.some((member) => keys.includes(keyOf(member))));
    const united = new Map([...linked.flat(), ...operands].map((member) => [keyOf(member), member]));
    this.#classes = [...this.#classes.filter((members) => !linked.includes(members)), [...united.values()]];
  }
}

/** An earlier join has made members of several relations equal, so one stands for all. Those of just one may differ. */
function keysBetween(members: readonly Placed[], leftSet: number, rightSet: number): JoinKey[] {
  if (!members.some(({ set }) => set & leftSet) || !members.some(({ set }) => set & rightSet)) return [];
  const unequalIn = (side: number): BoundExpression[] => {
    const found = members.filter(({ set }) => set & side);
    const unequal = found.every(({ set }) => set === found[0]!.set) ? found : found.slice(0, 1);
    return unequal.map(({ expression }) => expression);
  };
  const [lefts, rights] = [unequalIn(leftSet), unequalIn(rightSet)];
  return [
    ...lefts.map((key) => ({ left: key, right: rights[0]! })),
    ...rights.slice(1).map((key) => ({ left: lefts[0]!, right: key })),
  ];
}
