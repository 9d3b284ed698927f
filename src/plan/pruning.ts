import type { BoundExpression, Comparison, Scalar } from './bound.js';
import { type DataType, isExact, scaleOf } from './types.js';

/** A value that can be ordered: a stored integer (a bool is 0 or 1), a float, or bytes. */
export type Ordered = bigint | number | Uint8Array;

/** What is known of a column over some rows. Whatever is not known must be left possible. */
export interface Summary {
  /** Bounds of the values other than NaN. They need not be values themselves. */
  readonly min?: Ordered | undefined;
  readonly max?: Ordered | undefined;
  readonly mayBeNull: boolean;
  readonly mayHaveValue: boolean;
  readonly mayBeNaN: boolean;
  /** A further test, such as a bloom filter's. */
  readonly mayEqual?: ((value: Ordered) => boolean) | undefined;
}

export type Summaries = (column: string) => Summary | undefined;

interface Outcomes {
  readonly canBeTrue: boolean;
  readonly canBeFalse: boolean;
}

const ANYTHING: Outcomes = { canBeTrue: true, canBeFalse: true };
const ONLY_NULL: Outcomes = { canBeTrue: false, canBeFalse: false };
const MIRRORED: Record<Comparison, Comparison> = { eq: 'eq', neq: 'neq', lt: 'gt', lte: 'gte', gt: 'lt', gte: 'lte' };

export function toOrdered(scalar: NonNullable<Scalar>, type: DataType): Ordered {
  if (typeof scalar === 'boolean') return BigInt(scalar);
  if (type.kind === 'float') return Number(scalar);
  if (type.kind === 'string') return Buffer.from(scalar);
  return type.kind === 'binary' || type.kind === 'uuid' ? Buffer.from(scalar, 'hex') : BigInt(scalar);
}

/** The summary of a column that has one value throughout. */
export function summaryOfConstant(scalar: Scalar, type: DataType): Summary {
  if (scalar === null) return { mayBeNull: true, mayHaveValue: false, mayBeNaN: false };
  const value = toOrdered(scalar, type);
  if (Number.isNaN(value)) return { mayBeNull: false, mayHaveValue: true, mayBeNaN: true };
  return { min: value, max: value, mayBeNull: false, mayHaveValue: true, mayBeNaN: false };
}

/** False only if no row that fits the summaries can pass the condition. */
export function mayMatch(condition: BoundExpression, summaries: Summaries): boolean {
  return outcomesOf(condition, summaries).canBeTrue;
}

export function order(left: Ordered, right: Ordered): number {
  if (left instanceof Uint8Array || right instanceof Uint8Array)
    return Buffer.compare(left as Uint8Array, right as Uint8Array);
  return left < right ? -1 : Number(left > right);
}

function negate({ canBeTrue, canBeFalse }: Outcomes): Outcomes {
  return { canBeTrue: canBeFalse, canBeFalse: canBeTrue };
}

function summaryOf(operand: BoundExpression, summaries: Summaries): Summary | undefined {
  if (operand.op === 'column') return summaries(operand.name);
  if (operand.op !== 'cast' || operand.lenient) return undefined;
  const [input] = operand.args;
  const keepsValues = isExact(input.type) && isExact(operand.type) && scaleOf(input.type) === scaleOf(operand.type);
  return keepsValues ? summaryOf(input, summaries) : undefined;
}

function compareOutcomes(
  how: Comparison,
  { min, max, mayHaveValue, mayBeNaN, mayEqual }: Summary,
  value: Ordered,
): Outcomes {
  if (!mayHaveValue) return ONLY_NULL;
  // NaN is greater than every other value, and bounds say nothing of it.
  const isNaNValue = Number.isNaN(value);
  const [low, high] = [min === undefined ? -1 : order(min, value), max === undefined ? 1 : order(max, value)];
  const below = isNaNValue || low < 0;
  const above = !isNaNValue && (mayBeNaN || high > 0);
  const equal = isNaNValue ? mayBeNaN : low <= 0 && high >= 0 && (mayEqual?.(value) ?? true);
  const outcomes = {
    eq: { canBeTrue: equal, canBeFalse: below || above },
    lt: { canBeTrue: below, canBeFalse: equal || above },
    gt: { canBeTrue: above, canBeFalse: equal || below },
  };
  return how === 'eq' || how === 'lt' || how === 'gt'
    ? outcomes[how]
    : negate(outcomes[({ neq: 'eq', gte: 'lt', lte: 'gt' } as const)[how]]);
}

const listed = new WeakMap<readonly Scalar[], Ordered[]>();

function listOutcomes(summary: Summary, scalars: readonly Scalar[], type: DataType): Outcomes {
  let values = listed.get(scalars);
  if (!values) {
    values = scalars.flatMap((scalar) => (scalar === null ? [] : [toOrdered(scalar, type)]));
    listed.set(scalars, values);
  }
  const canBeTrue = values.some((value) => compareOutcomes('eq', summary, value).canBeTrue);
  const mayDiffer = () => !canBeTrue || values.every((value) => compareOutcomes('eq', summary, value).canBeFalse);
  return { canBeTrue, canBeFalse: values.length === scalars.length && mayDiffer() };
}

function outcomesOf(node: BoundExpression, summaries: Summaries): Outcomes {
  switch (node.op) {
    case 'literal':
      return { canBeTrue: node.value === true, canBeFalse: node.value === false };
    case 'not':
      return negate(outcomesOf(node.args[0], summaries));
    case 'and':
    case 'or': {
      const parts = node.args
        .map((arg) => outcomesOf(arg, summaries))
        .map((part) => (node.op === 'or' ? negate(part) : part));
      const all = {
        canBeTrue: parts.every((part) => part.canBeTrue),
        canBeFalse: parts.some((part) => part.canBeFalse),
      };
      return node.op === 'or' ? negate(all) : all;
    }
    case 'column': {
      const summary = summaries(node.name);
      return summary ? compareOutcomes('eq', summary, 1n) : ANYTHING;
    }
    case 'isNull': {
      const summary = summaryOf(node.args[0], summaries);
      return summary ? { canBeTrue: summary.mayBeNull, canBeFalse: summary.mayHaveValue } : ANYTHING;
    }
    case 'isIn': {
      const summary = summaryOf(node.args[0], summaries);
      return summary ? listOutcomes(summary, node.values, node.args[0].type) : ANYTHING;
    }
    case 'compare': {
      const mirror = node.args[0].op === 'literal';
      const [operand, literal] = mirror ? node.args.toReversed() : node.args;
      if (literal?.op !== 'literal') return ANYTHING;
      if (literal.value === null) return ONLY_NULL;
      const summary = summaryOf(operand!, summaries);
      const how = mirror ? MIRRORED[node.how] : node.how;
      return summary ? compareOutcomes(how, summary, toOrdered(literal.value, literal.type)) : ANYTHING;
    }
    default:
      return ANYTHING;
  }
}
