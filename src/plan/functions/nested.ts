import { canCast } from '../../types/casts.js';
import { BOOL, type DataType, INTEGER, NULL, STRING, type TypeOf } from '../../types/data-type.js';
import { compare } from '../bound/conditions.js';
import { constant } from '../bound/expressions.js';
import type { BoundExpression } from '../bound/plan.js';
import type { FunctionName } from '../calls/calls.js';
import { ANY_JSON, type NestedFunction } from '../calls/nested.js';
import { placeWellFormed } from '../literals/placement.js';
import { bindSize } from '../typing/access.js';
import { requireEquality } from '../typing/comparability.js';
import { comparisonType } from '../typing/comparison.js';
import {
  convert,
  describeOperand,
  isAlwaysNull,
  isLiteral,
  typed,
  type UntypedOperand,
  unify,
  wrongOperand,
} from '../typing/operands.js';
import { type Request, requireWhole, type Signature, type Typing } from './signature.js';
import { requireText } from './text.js';

const LIST_FORMS: Partial<Record<FunctionName, NestedFunction>> = { contains: 'listContains', slice: 'listSlice' };

/** The function that a call means. Some names serve both text and lists. */
export function overloadOf(fn: FunctionName, [first]: readonly UntypedOperand[]): FunctionName {
  const listForm = LIST_FORMS[fn];
  if (!listForm || !first || isLiteral(first)) return fn;
  if (first.type.kind === 'variant') {
    const advice = `For text, use .cast('string'). For an array, use ${reparsing("['string']")}.`;
    throw wrongOperand(fn, 'text or a list', first, advice);
  }
  return first.type.kind === 'list' || first.type.kind === 'map' ? listForm : fn;
}

/** How a variant becomes a value of a nested type. */
function reparsing(example: string): string {
  return `.toJson().parseJson(${example})`;
}

type ExpressionOf<Kind extends DataType['kind']> = BoundExpression & { readonly type: TypeOf<Kind> };

function requireList(name: string, operand: UntypedOperand): ExpressionOf<'list'> {
  const input = typed(operand);
  const { type } = input;
  if (type.kind === 'list') return input as ExpressionOf<'list'>;
  if (type.kind === 'null') return requireList(name, constant(null, listOf(NULL, true)));
  const advice: Partial<Record<DataType['kind'], string>> = {
    map: 'Make a list of it with .keys() or .values().',
    variant: `Give it a type, as with ${reparsing("['string']")}.`,
    string: "If it is JSON, parse it, as with .parseJson(['string']). Otherwise use .split(separator).",
  };
  throw wrongOperand(name, 'a list', operand, advice[type.kind]);
}

function listOf(type: DataType, nullable: boolean): DataType {
  return { kind: 'list', item: { type, nullable } };
}

function parsing(isLenient: boolean): Signature {
  return ({ name, operands, options }) => {
    const { type, nullable } = options.into ?? ANY_JSON;
    const args = [requireText(name, operands[0])];
    return { args, type, options, canFail: !isLenient, addsNulls: isLenient || nullable };
  };
}

function struct({ operands, options: { names } }: Request): Typing {
  const args = operands.map((operand) => typed(operand));
  const fields = args.map(({ type, nullable }, position) => ({ name: names![position]!, type, nullable }));
  return { args, type: { kind: 'struct', fields }, skipsNulls: true };
}

function list({ operands }: Request): Typing {
  const { args, type } = unify(operands, 'list()');
  const nullable = args.some((item) => item.nullable);
  return { args, type: listOf(type, nullable), skipsNulls: true };
}

/** Looks for an item that `eq` would find equal. */
function listContains({ name, operands }: Request): Typing | BoundExpression {
  const lists = requireEquality(`${name}()`, requireList(name, operands[0])) as ExpressionOf<'list'>;
  const { item } = lists.type;
  const operand = operands[1]!;
  if (isAlwaysNull(operand)) return constant(null, BOOL);
  if (isLiteral(operand) && item.type.kind !== 'null') {
    const placement = placeWellFormed(operand, item.type);
    if (placement.fit === 'exact') return { args: [lists, constant(placement.value, item.type)], type: BOOL };
    // No item can equal it, so this is false, and still null for null.
    if (placement.fit === 'between') return compare('lt', bindSize(lists), constant('0', INTEGER));
  } else {
    const sought = requireEquality(`${name}()`, typed(operand));
    const type = comparisonType(item.type, sought.type);
    if (type) return { args: [convert(lists, listOf(type, item.nullable)), convert(sought, type)], type: BOOL };
  }
  throw wrongOperand(name, `a value that suits the items of ${describeOperand(lists)}`, operand);
}

function listSlice({ name, operands: [operand, ...positions] }: Request): Typing {
  const lists = requireList(name, operand);
  return {
    args: [lists, ...positions.map((position) => requireWhole(name, 'a position', position))],
    type: lists.type,
  };
}

function join({ name, operands: [operand, separator] }: Request): Typing {
  const lists = requireList(name, operand);
  const { type, nullable } = lists.type.item;
  if (!canCast(type, STRING)) throw wrongOperand(name, 'a list of values that can be cast to text', lists);
  const texts = convert(lists, listOf(STRING, nullable || type.kind === 'variant'));
  return { args: [texts, requireText(name, separator!)], type: STRING };
}

function ofMap(resultOf: (type: TypeOf<'map'>) => DataType): Signature {
  return ({ name, operands }) => {
    const input = typed(operands[0]);
    const { type } = input;
    if (type.kind === 'map') return { args: [input], type: resultOf(type) };
    if (type.kind === 'null') return constant(null, listOf(NULL, true));
    const advice = type.kind === 'variant' ? `Give it a type, as with ${reparsing("'map<string, variant>'")}.` : '';
    throw wrongOperand(name, 'a map', input, advice);
  };
}

export const NESTED_FUNCTIONS: Readonly<Record<NestedFunction, Signature>> = {
  parseJson: parsing(false),
  tryParseJson: parsing(true),
  toJson: ({ operands }) => ({ args: [typed(operands[0])], type: STRING }),
  struct,
  list,
  listContains,
  listSlice,
  join,
  keys: ofMap(({ key }) => listOf(key, false)),
  values: ofMap(({ value }) => listOf(value.type, value.nullable)),
};
