import { invalidPlan, suggest } from '../../errors/messages.js';
import { quote } from '../../errors/spillway-error.js';
import { canCast } from '../../types/casts.js';
import { type DataType, INT32, INTEGER, NULL, type TypeOf, VARIANT } from '../../types/data-type.js';
import { constant } from '../bound/expressions.js';
import type { BoundExpression } from '../bound/plan.js';
import { placeWellFormed } from '../literals/placement.js';
import { requireEquality } from './comparability.js';
import { comparisonType } from './comparison.js';
import {
  convert,
  describeOperand,
  isAlwaysNull,
  isLiteral,
  tryConvert,
  typed,
  type UntypedOperand,
  wrongOperand,
} from './operands.js';

/** Binds `field`, of a struct or a variant. */
export function bindField(operand: UntypedOperand, name: string): BoundExpression {
  const input = typed(operand);
  const { type } = input;
  if (type.kind === 'null') return constant(null, NULL);
  if (type.kind === 'variant') return { op: 'field', args: [input], name, type: VARIANT, nullable: true };
  if (type.kind !== 'struct') throw wrongInput('field', 'a struct or a variant', input);

  const position = type.fields.findIndex((candidate) => candidate.name === name);
  const field = type.fields[position];
  if (field && input.op === 'call' && input.fn === 'struct') return input.args[position]!;
  if (field) return { op: 'field', args: [input], name, type: field.type, nullable: input.nullable || field.nullable };
  const names = type.fields.map((candidate) => candidate.name);
  throw invalidPlan(`No field ${quote(name)} in ${describeOperand(input)}. ${suggest(name, names)}`);
}

/** Binds `get`, of a list, a map or a variant. */
export function bindGet(operand: UntypedOperand, key: UntypedOperand): BoundExpression {
  const input = typed(operand);
  const { type } = input;
  switch (type.kind) {
    case 'null':
      return constant(null, NULL);
    case 'list':
      return get(input, indexOf(key, 'a whole number as the index of a list'), type.item.type);
    case 'map':
      return getByKey(input, type, key);
    case 'variant':
      if (isLiteral(key) && key.kind === 'text') return bindField(input, key.value);
      return get(input, indexOf(key, 'a whole number or plain text as the key of a variant'), VARIANT);
    default:
      throw wrongInput('get', 'a list, a map or a variant', input);
  }
}

/** Binds `size`, of a list, a map or a variant. */
export function bindSize(operand: UntypedOperand): BoundExpression {
  const input = typed(operand);
  const { kind } = input.type;
  if (kind === 'null') return constant(null, INTEGER);
  if (kind !== 'list' && kind !== 'map' && kind !== 'variant') {
    throw wrongInput('size', 'a list, a map or a variant', input);
  }
  return { op: 'size', args: [input], type: INTEGER, nullable: input.nullable || kind === 'variant' };
}

function get(input: BoundExpression, key: BoundExpression, type: DataType): BoundExpression {
  return { op: 'get', args: [input, key], type, nullable: true };
}

/** No list is as long as an index that int32 cannot hold, so such an index may as well be null. */
function indexOf(key: UntypedOperand, wanted: string): BoundExpression {
  if (isAlwaysNull(key)) return constant(null, INT32);
  if (!isLiteral(key) && isWhole(key.type)) return tryConvert(key, INT32);
  if (isLiteral(key) && (key.kind === 'bigint' || (key.kind === 'number' && Number.isInteger(Number(key.value))))) {
    const placement = placeWellFormed(key, INT32);
    return constant(placement.fit === 'exact' ? placement.value : null, INT32);
  }
  throw wrongOperand('get', wanted, key);
}

/** Finds the entry whose key `eq` would find equal. */
function getByKey(map: BoundExpression, type: TypeOf<'map'>, key: UntypedOperand): BoundExpression {
  const lookUp = (input: BoundExpression, sought: BoundExpression) => get(input, sought, type.value.type);
  if (isAlwaysNull(key)) return constant(null, type.value.type);
  if (isLiteral(key)) {
    const placement = placeWellFormed(key, type.key);
    if (placement.fit === 'exact') return lookUp(map, constant(placement.value, type.key));
    if (placement.fit === 'between') return constant(null, type.value.type);
  } else if (key.type.kind === 'variant' ? canCast(key.type, type.key) : isWhole(key.type) && isWhole(type.key)) {
    return lookUp(map, requireEquality('get()', tryConvert(key, type.key)));
  } else {
    const common = comparisonType(type.key, key.type);
    if (common) return lookUp(convert(map, { ...type, key: common }), requireEquality('get()', convert(key, common)));
  }
  throw wrongOperand('get', `a key that suits ${describeOperand(map)}`, key);
}

function isWhole({ kind }: DataType): boolean {
  return kind === 'int' || kind === 'integer';
}

const ADVICE: Partial<Record<DataType['kind'], string>> = {
  string: 'If the text is JSON, use .parseJson() first.',
  struct: 'Pick a field with .field(name).',
  list: 'Pick an item with .get(index).',
  map: 'Pick a value with .get(key).',
};

function wrongInput(caller: string, wanted: string, input: BoundExpression): Error {
  return wrongOperand(caller, wanted, input, ADVICE[input.type.kind]);
}
