import { SpillwayError } from '../../errors/spillway-error.js';
import { BitOp, StorageType } from '../../kernels/codes.js';
import { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { argumentsOf, isNumberKey } from '../../plan/bound/expressions.js';
import type { BoundExpression } from '../../plan/bound/plan.js';
import type { MaybePromise } from '../../streams/maybe-promise.js';
import { runWithPauses } from '../../streams/run-with-pauses.js';
import { isNested, scaleOf } from '../../types/data-type.js';
import { cast, castExactly, tryCast } from '../cast/cast.js';
import { castVariants } from '../cast/cast-variant.js';
import type { BatchLimits } from '../column/batch-limits.js';
import { both, combineBits, either, except, filledBits, invert, selectBits } from '../column/bitmap.js';
import { type Column, holdColumn, makeColumn, makeEncoded, withValidity } from '../column/column.js';
import {
  type Checked,
  constantOf,
  type Datum,
  expand,
  integerConstant,
  nullColumn,
  nullWhereFailed,
  repeatScalar,
} from '../column/operand.js';
import { slice, toStorage } from '../column/take.js';
import type { Context } from '../context.js';
import {
  exactArithmetic,
  fit,
  floatArithmetic,
  floatSign,
  roundFloats,
  toStorageOf,
} from '../elementwise/arithmetic.js';
import { choose } from '../elementwise/choose.js';
import { compare, compareWithZero } from '../elementwise/compare.js';
import { splitPart } from '../functions/text/text.js';
import type { KeyBitmapTest } from '../keys/key-bitmap.js';
import { hashValues } from '../keys/key-table.js';
import { comparable } from '../keys/sort-keys.js';
import { columnOf, type Variants, variantsOf } from '../variant/spans.js';
import { fieldOf, itemOf, sizeOf, withHeldNulls } from './access.js';
import { callFunction } from './call.js';
import { compareMixed } from './compare-mixed.js';
import type { DictionaryResults } from './dictionary-results.js';
import { describeValue, failureOf } from './failures.js';
import { operandsOf, splitOf } from './growth.js';
import type { Labels } from './labels.js';
import { OPERANDS_AT_ONCE, slicerOf } from './slicer.js';
import { isListed, type ValueSet } from './value-set.js';
import { variantFields } from './variant-access.js';

type Node<Op extends BoundExpression['op']> = BoundExpression & { op: Op };
type Computed = Exclude<BoundExpression, { op: 'column' }>;

/** What is known of an expression before any batch. */
export interface Prepared {
  readonly canFail: boolean;
  readonly constant: Datum | undefined;
  /** One for each text whose dictionary, if it has one, can stand in for the rows. */
  readonly byEntry: readonly DictionaryResults[];
  readonly labels: Labels | undefined;
  readonly set: ValueSet | undefined;
  readonly bitmap: KeyBitmapTest | undefined;
}

/** Where a row stands in a step's input. */
export interface Position {
  readonly split: number;
  readonly row: number;
}

/**
 * Expressions over one batch. Kernels compute every row, whatever branch it takes, since that is cheaper than picking
 * rows out. `live` marks the rows whose result will be used (0 for all), and only those can fail.
 */
export class EvalContext {
  readonly #arena: Arena;
  readonly #length: number;
  readonly #column: (name: string) => Column;
  readonly #prepare: (node: BoundExpression) => Prepared;
  readonly #position: Position | undefined;
  readonly #known = new Map<Prepared, Datum>();
  /** The results of calls that can fail, which are computed once, and checked for the live rows of each use. */
  #unchecked: Map<Prepared, Checked> | undefined;
  /** Columns of variants, in their two parts. */
  #split: Map<Column, Variants> | undefined;
  /** Columns of i32 as i64, which is what arithmetic works on. */
  #widened: Map<Column, Column> | undefined;

  constructor(
    arena: Arena,
    length: number,
    column: (name: string) => Column,
    prepare: (node: BoundExpression) => Prepared,
    position: Position | undefined,
  ) {
    this.#position = position;
    this.#arena = arena;
    this.#length = length;
    this.#column = column;
    this.#prepare = prepare;
  }

  evaluate(node: BoundExpression, live: Address = 0): Column {
    return expand(this.#arena, this.#operand(node, live), this.#length);
  }

  /** The live rows for which a condition is true. */
  test(condition: BoundExpression, live: Address = 0): Address {
    const { values, validity } = this.evaluate(condition, live);
    return this.#both(this.#both(values, validity), live);
  }

  /** As `testInSlices`, with pauses. A condition that takes all the rows at once gives its result at once. */
  testWithPauses(condition: BoundExpression, live: Address, { limits, pause }: Context): MaybePromise<Address> {
    if (slicerOf(condition).isIdle(limits, this.#length)) return this.test(condition, live);
    return runWithPauses(this.testInSlices(condition, live, limits), pause);
  }

  /** As `test`, but only as many rows at a time as the condition can take. It yields whenever other work may run. */
  *testInSlices(condition: BoundExpression, live: Address, limits: BatchLimits): Generator<undefined, Address> {
    const length = this.#length;
    const slicer = slicerOf(condition);
    yield* slicer.prepare();
    const slices = [...slicer.slices(this.#arena, length, this.#column, limits)];
    if (slices.length <= 1) return this.test(condition, live);
    const passed = filledBits(this.#arena, length, false);
    using arena = new Arena(this.#arena.account);
    for (const { start, count } of slices) {
      const columns = new Map<string, Column>();
      const column = (name: string): Column =>
        columns.get(name) ?? columns.set(name, slice(arena, this.#column(name), start, count)).get(name)!;
      const evaluation = new EvalContext(arena, count, column, this.#prepare, undefined);
      const bits = evaluation.test(condition, slice(arena, this.#bits(live, 0), start, count).values);
      arena.kernels.copyBits(passed, start, bits, 0, count);
      arena.reset();
      yield;
    }
    return passed;
  }

  #operand(node: BoundExpression, live: Address): Datum {
    if (node.op === 'column') return this.#column(node.name);
    const prepared = this.#prepare(node);
    const result =
      prepared.constant ??
      this.#known.get(prepared) ??
      this.#lookUp(node, prepared) ??
      this.#compute(node, prepared, live);
    if (live === 0 || !prepared.canFail) this.#known.set(prepared, result);
    return result;
  }

  /** The result by the codes of a dictionary, if there is one that decides it. */
  #lookUp(node: Computed, { byEntry }: Prepared): Column | undefined {
    for (let index = 0; index < byEntry.length; index++) {
      const results = byEntry[index]!;
      const { subject } = results;
      const column = this.#operand(subject, 0);
      if (!column.dictionary) continue;
      const found = results.lookUp(this.#arena, column, (arena, values) => {
        const evaluation = new EvalContext(arena, values.length, () => values, this.#prepare, undefined);
        if (subject.op !== 'column') evaluation.#known.set(this.#prepare(subject), values);
        return expand(arena, evaluation.#compute(node, this.#prepare(node), 0), values.length);
      });
      if (found) return found;
    }
    return undefined;
  }

  #compute(node: Computed, prepared: Prepared, live: Address): Datum {
    const arena = this.#arena;
    const length = this.#length;
    switch (node.op) {
      case 'literal':
        return typeof node.value === 'string'
          ? constantOf(arena, node.type, node.value)
          : repeatScalar(arena, node.type, node.value, length);
      case 'compare':
        return this.#compare(node, live);
      case 'arithmetic':
        return this.#arithmetic(node, prepared, live);
      case 'neg':
      case 'abs':
        return this.#sign(node.op, node, live);
      case 'not': {
        const { values, validity } = this.evaluate(node.args[0], live);
        return this.#bits(invert(arena, values, length), validity);
      }
      case 'isNull': {
        const { validity } = withHeldNulls(arena, this.#operand(node.args[0], live), node.args[0].type);
        return this.#bits(invert(arena, validity, length), 0);
      }
      case 'and':
      case 'or':
        return this.#junction(node.op, node.args, prepared, live);
      case 'ordinal': {
        const values = arena.allocate(8 * length);
        arena.kernels.ordinals(values, this.#position!.split, this.#position!.row, length);
        return makeColumn(StorageType.I64, length, 0, values);
      }
      case 'hash':
        return hashValues(arena, this.evaluate(node.args[0], live), node.args[0].type);
      case 'fail':
        return this.#fail(node, live);
      case 'mayJoin':
        return prepared.bitmap!.test(arena, node.args, (key) => this.evaluate(key, live));
      case 'isIn':
        return isListed(arena, prepared.set!, this.evaluate(node.args[0], live));
      case 'when': {
        if (!prepared.labels) return this.#when(node.args, live);
        const { validity, values } = this.evaluate(prepared.labels.codes, live);
        return makeEncoded(length, validity, values, holdColumn(arena, prepared.labels.dictionary));
      }
      case 'coalesce':
        return this.#coalesce(node.args, live);
      case 'cast': {
        const [input] = node.args;
        if (input.type.kind === 'variant') return this.#castVariants(node, live);
        const column = this.evaluate(input, live);
        if (node.lenient) return tryCast(arena, column, input.type, node.type);
        return this.#check(node, (node.exact ? castExactly : cast)(arena, column, input.type, node.type), live);
      }
      case 'field':
        if (node.args[0].type.kind === 'variant') return columnOf(arena, this.#variants(node, live));
        return fieldOf(arena, this.evaluate(node.args[0], live), node.args[0].type, node.name);
      case 'get': {
        const split = splitOf(node);
        if (split) return callFunction(arena, split, this.#arguments(operandsOf(node), live), length, splitPart).column;
        return itemOf(arena, this.evaluate(node.args[0], live), node.args[0].type, this.#operand(node.args[1], live));
      }
      case 'call':
        return this.#call(node, prepared, live);
      case 'size':
        return sizeOf(arena, this.evaluate(node.args[0], live), node.args[0].type);
    }
  }

  #call(node: Node<'call'>, prepared: Prepared, live: Address): Column {
    const args = this.#arguments(node.args, live);
    const result = this.#unchecked?.get(prepared) ?? callFunction(this.#arena, node, args, this.#length);
    if (prepared.canFail && live !== 0) this.#unchecked = (this.#unchecked ?? new Map()).set(prepared, result);
    return this.#check(node, result, live, 0);
  }

  /** The values of a variant where they lie, so that a path of fields copies nothing on its way. */
  #variants(node: BoundExpression, live: Address): Variants {
    if (node.op === 'field' && node.args[0].type.kind === 'variant')
      return variantFields(this.#arena, this.#variants(node.args[0], live), node.name);
    const column = this.evaluate(node, live);
    this.#split ??= new Map();
    const variants = this.#split.get(column) ?? variantsOf(this.#arena, column);
    this.#split.set(column, variants);
    return variants;
  }

  #castVariants(node: Node<'cast'>, live: Address): Column {
    const result = castVariants(this.#arena, this.#variants(node.args[0], live), node.type);
    return node.lenient ? nullWhereFailed(this.#arena, result) : this.#check(node, result, live);
  }

  #compare({ how, args }: Node<'compare'>, live: Address): Column {
    const arena = this.#arena;
    if (isNumberKey(args[0]) && isNumberKey(args[1])) {
      const numbers = args.flatMap(argumentsOf).map((arg) => ({ column: this.evaluate(arg, live), type: arg.type }));
      return compareMixed(arena, how, numbers[0]!, numbers[1]!);
    }
    return compare(arena, how, this.#comparable(args[0], live), this.#comparable(args[1], live), this.#length);
  }

  #comparable(node: BoundExpression, live: Address): Datum {
    const operand = this.#operand(node, live);
    return isNested(node.type) ? comparable(this.#arena, operand, node.type) : operand;
  }

  #arguments(args: readonly BoundExpression[], live: Address): Column[] {
    return args.map((argument) => this.evaluate(argument, live));
  }

  /** An operand of arithmetic. One that is used many times is widened once. */
  #number(node: BoundExpression, live: Address): Datum {
    const operand = this.#operand(node, live);
    if (operand.storage !== StorageType.I32 || operand.constant) return operand;
    this.#widened ??= new Map();
    const wide = this.#widened.get(operand) ?? toStorage(this.#arena, operand, StorageType.I64);
    this.#widened.set(operand, wide);
    return wide;
  }

  #arithmetic(node: Node<'arithmetic'>, { canFail }: Prepared, live: Address): Column {
    const { how, args, type } = node;
    const arena = this.#arena;
    const left = this.#number(args[0], live);
    const right = this.#number(args[1], live);
    if (type.kind === 'float')
      return roundFloats(arena, floatArithmetic(arena, how, left, right, this.#length), type.bits);
    const digits = how === 'div' ? scaleOf(type) + scaleOf(args[1].type) - scaleOf(args[0].type) : 0;
    const result = exactArithmetic(arena, how, left, right, this.#length, digits);
    return canFail ? this.#check(node, fit(arena, result, type), live) : toStorageOf(arena, result.column, type);
  }

  #sign(how: 'neg' | 'abs', node: BoundExpression & { args: readonly [BoundExpression] }, live: Address): Column {
    const arena = this.#arena;
    const length = this.#length;
    const column = this.evaluate(node.args[0], live);
    if (column.storage === StorageType.F64) return floatSign(arena, how, column);
    const negated = exactArithmetic(arena, 'sub', integerConstant(arena, 0n), column, length).column;
    const result =
      how === 'neg'
        ? negated
        : choose(arena, compareWithZero(arena, 'lt', column, length).values, negated, column, length);
    return this.#check(node, fit(arena, { column: result, failed: 0 }, node.type), live);
  }

  /** One false operand decides an `and`, and one true operand an `or`, even if others are null. */
  #junction(op: 'and' | 'or', args: readonly BoundExpression[], { canFail }: Prepared, live: Address): Column {
    const length = this.#length;
    return this.#fold<[Column]>(args.length - 1, [this.evaluate(args[0]!, live)], (evaluation, state, index) => {
      const arena = evaluation.#arena;
      const before = state[0];
      const undecided = canFail ? except(arena, live, evaluation.#decisive(op, before), length) : live;
      const next = evaluation.evaluate(args[index + 1]!, undecided);
      const values = combineBits(arena, op === 'or' ? BitOp.Or : BitOp.And, before.values, next.values, length);
      const allValid = evaluation.#both(before.validity, next.validity);
      if (allValid === 0) return [evaluation.#bits(values, 0)];
      const decided = either(arena, evaluation.#decisive(op, before), evaluation.#decisive(op, next), length);
      return [evaluation.#bits(values, either(arena, allValid, decided, length))];
    })[0];
  }

  #decisive(op: 'and' | 'or', { values, validity }: Column): Address {
    return op === 'or' ? this.#both(validity, values) : except(this.#arena, validity, values, this.#length);
  }

  /** Each branch gives its result to all the rows that no earlier one has taken. */
  #when(args: readonly BoundExpression[], live: Address): Datum {
    const length = this.#length;
    const [chosen] = this.#fold<[] | [Datum, Column]>(
      (args.length + 1) / 2,
      [],
      (evaluation, [before, untaken], branch) => {
        const arena = evaluation.#arena;
        const open = untaken?.values ?? 0;
        const isLast = 2 * branch + 1 === args.length;
        const result = args[isLast ? 2 * branch : 2 * branch + 1]!;
        if (before && isLast && result.op === 'literal' && result.value === null) {
          return [withValidity(expand(arena, before, length), except(arena, before.validity, open, length)), untaken!];
        }
        const rest = evaluation.#both(open, live);
        // Not `test`, whose rows depend on `live`: a result that cannot fail is reused whatever rows are live.
        const condition = isLast ? undefined : evaluation.evaluate(args[2 * branch]!, rest);
        const rows = condition ? evaluation.#both(condition.values, condition.validity) : 0;
        const own = evaluation.#operand(result, evaluation.#both(rows, rest));
        const left = evaluation.#bits(isLast ? 0 : except(arena, open, rows, length), 0);
        return [before ? choose(arena, open, own, before, length) : own, left];
      },
    );
    return chosen!;
  }

  #coalesce([first, ...others]: readonly BoundExpression[], live: Address): Datum {
    const length = this.#length;
    return this.#fold<[Datum]>(others.length, [this.#operand(first!, live)], (evaluation, [before], index) => {
      const [arena, arg] = [evaluation.#arena, others[index]!];
      const result = withHeldNulls(arena, before, arg.type);
      if (result.validity === 0) return [result];
      const fallback = evaluation.#operand(arg, except(arena, live, result.validity, length));
      return [choose(arena, result.validity, result, fallback, length)];
    })[0];
  }

  /** Takes some columns through `count` steps. If those are many, their memory is freed after every few. */
  #fold<State extends readonly Column[]>(
    count: number,
    initial: State,
    step: (evaluation: EvalContext, state: State, index: number) => State,
  ): State {
    let state = initial;
    if (count <= OPERANDS_AT_ONCE) {
      for (let index = 0; index < count; index++) state = step(this, state, index);
      return state;
    }
    using first = new Arena(this.#arena.account);
    using second = new Arena(this.#arena.account);
    let [arena, other] = [first, second];
    for (let start = 0; start < count; start += OPERANDS_AT_ONCE, [arena, other] = [other, arena]) {
      for (const column of state) holdColumn(arena, column);
      other.reset();
      const evaluation = new EvalContext(arena, this.#length, this.#column, this.#prepare, this.#position);
      for (let index = start; index < Math.min(start + OPERANDS_AT_ONCE, count); index++)
        state = step(evaluation, state, index);
    }
    for (const column of state) holdColumn(this.#arena, column);
    return state;
  }

  /** Passes a result on, unless a live row has failed. Only the rows `among` (0 for all) can. */
  #check(
    node: BoundExpression & { args: readonly BoundExpression[] },
    { column, failed, failure }: Checked,
    live: Address,
    among = column.validity,
  ): Column {
    if (failed === 0) return column;
    const row = this.#firstLive(this.#both(failed, among), live);
    if (row === undefined) return column;
    const values = this.#describe(node.args, row, live).join(' and ');
    throw failure ? failure(values, row) : failureOf(node, values);
  }

  #fail({ args, message, type, code = 'INVALID_VALUE' }: Node<'fail'>, live: Address): Column {
    const row = this.#firstLive(0, live);
    if (row === undefined) return nullColumn(this.#arena, type, this.#length);
    const values = this.#describe(args, row, live);
    throw new SpillwayError(code, message.map((part, index) => part + (values[index] ?? '')).join(''));
  }

  /** The first live row of `rows` (0 for all), if there is one. */
  #firstLive(rows: Address, live: Address): number | undefined {
    const found = selectBits(this.#arena, this.#both(rows, live), this.#length);
    return found.count === 0 ? undefined : this.#arena.heap.u32(found.rows);
  }

  #describe(args: readonly BoundExpression[], row: number, live: Address): string[] {
    return args.map((arg) => describeValue(this.#arena, this.evaluate(arg, live), arg.type, row));
  }

  #bits(values: Address, validity: Address): Column {
    return makeColumn(StorageType.Bit, this.#length, validity, values);
  }

  #both(left: Address, right: Address): Address {
    return both(this.#arena, left, right, this.#length);
  }
}
