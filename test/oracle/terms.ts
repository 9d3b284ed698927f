import { BOOL, type DataType, isExact, STRING, scaleOf } from '../../src/types/data-type.js';
import { arithmetic, exactDivision, sign } from './arithmetic.js';
import { cast, isComparableCast, isNumber, throughText } from './casts.js';
import { firstPresent, firstTrue } from './choices.js';
import { between, COMPARISONS, type Comparison, compare, connect, isIn, not, nullTest } from './conditions.js';
import { functionMakers } from './functions.js';
import { isInstant, nullBeside, randomConstant, randomLiteral } from './literals.js';
import type { Random } from './random.js';
import type { Term } from './term.js';
import { TYPES } from './values.js';

/** Tells which types a term may have. The types of one family can meet in a comparison or a choice. */
type Family = (type: DataType) => boolean;

function familyOf(type: DataType): Family {
  return [isNumber, isInstant].find((family) => family(type)) ?? (({ kind }) => kind === type.kind);
}

/** Makes random, well-typed terms out of the given leaves. A new operation is one more entry in a list of makers. */
export class Terms {
  readonly #random: Random;
  readonly #leaves: readonly Term[];

  constructor(random: Random, leaves: readonly Term[]) {
    this.#random = random;
    this.#leaves = leaves;
  }

  any(depth: number): Term {
    const types = this.#leaves.map(({ type }) => type).filter(({ kind }) => kind !== 'null');
    return this.#of(familyOf(this.#random.pick(types.length > 0 && this.#random.chance(0.85) ? types : TYPES)), depth);
  }

  number(depth: number): Term {
    return this.#of(isNumber, depth);
  }

  condition(depth: number): Term {
    const random = this.#random;
    const subject = () => this.any(depth - 1);
    const comparison = () => {
      const left = subject();
      const right = this.#beside(left, depth - 1, 0.65);
      const how = random.pick(Object.keys(COMPARISONS) as Comparison[]);
      return random.chance(0.2) ? compare(how, right, left) : compare(how, left, right);
    };
    const makers = [
      ...[comparison, comparison, comparison, comparison],
      (term = subject()) => between(term, this.#beside(term, 0, 0.8), this.#beside(term, 0, 0.8)),
      (term = subject()) =>
        isIn(
          term,
          random.several(0, 8, () => randomLiteral(random, term)),
          random.chance(0.2),
        ),
      () => nullTest(random.pick(['isNull', 'isNotNull'] as const), subject()),
    ];
    const inner = () => (random.chance(0.15) ? this.#of(familyOf(BOOL), depth - 1) : this.condition(depth - 1));
    const junction = (how: 'and' | 'or') => () => connect(how, random.several(2, 3, inner));
    makers.push(random.pick(this.#calls(familyOf(BOOL), depth)));
    if (depth > 0) makers.push(junction('and'), junction('or'), junction('or'), () => not(inner()));
    return random.pick(makers)();
  }

  #of(family: Family, depth: number): Term {
    const random = this.#random;
    if (depth <= 0 || random.chance(0.15)) return this.#leaf(family);
    const alike = (min: number, max: number, first = this.#of(family, depth - 1)) => [
      first,
      ...random.several(min - 1, max - 1, () => this.#beside(first, depth - 1, 0.4)),
    ];
    const makers = [
      () => firstPresent(alike(2, 3)),
      (conditions = random.several(1, 2, () => this.condition(depth - 1))) =>
        firstTrue(conditions, alike(conditions.length, conditions.length + 1)),
      () => this.#cast(family, depth),
    ];
    makers.push(...this.#calls(family, depth));
    if (family(BOOL)) makers.push(() => this.condition(depth));
    if (family === isNumber) makers.push(...new Array(4).fill(() => this.#arithmetic(depth)));
    return random.pick(makers)();
  }

  #calls(family: Family, depth: number): (() => Term)[] {
    // Only text is sure to keep its type through further operations.
    return functionMakers(this.#random, family, (wanted) =>
      wanted(STRING) ? this.#of(wanted, depth - 1) : this.#leaf(wanted),
    );
  }

  #leaf(family: Family): Term {
    const random = this.#random;
    const fitting = this.#leaves.filter(({ type }) => family(type));
    if (fitting.length > 0 && random.chance(0.93)) return random.pick(fitting);
    return randomConstant(random, random.pick(TYPES.filter(family)));
  }

  /** An operand for the term. Two literals would be typed by rules of their own, so the term is never one. */
  #beside(term: Term, depth: number, literalChance: number): Term {
    if (this.#random.chance(0.03)) return nullBeside(term);
    if (this.#random.chance(literalChance)) return randomLiteral(this.#random, term);
    return this.#of(familyOf(term.type), depth);
  }

  #cast(family: Family, depth: number): Term {
    const random = this.#random;
    const type = random.pick(TYPES.filter(family));
    const sources = this.#leaves.filter((leaf) => isComparableCast(leaf.type, type));
    const term = sources.length > 0 && random.chance(0.5) ? random.pick(sources) : this.any(depth - 1);
    if (isComparableCast(term.type, type)) return cast(term, type, random.chance(0.75));
    const same = this.#of(family, depth - 1);
    return same.type.kind === 'binary' ? same : throughText(same);
  }

  #arithmetic(depth: number): Term {
    const random = this.#random;
    const term = this.number(depth - 1);
    if (random.chance(0.12)) return sign(random.pick(['neg', 'abs'] as const), term);
    const other = this.#beside(term, depth - 1, 0.35);
    const [left, right] = random.chance(0.25) ? [other, term] : [term, other];
    if (isExact(left.type) && isExact(right.type) && random.chance(0.25)) {
      return exactDivision(left, right, random.pick([0, 1, 2, 2, 6, 18, 30]));
    }
    const how = random.pick(['add', 'sub', 'mul', 'mul', 'div', 'mod'] as const);
    const tooFine = how === 'mul' && scaleOf(left.type) + scaleOf(right.type) > 38;
    return arithmetic(tooFine ? 'add' : how, left, right);
  }
}
