import { quote } from '../../errors/spillway-error.js';
import { childFields, type DataType, STRING, typeName } from '../../types/data-type.js';
import { isLong, MAX_SHOWN_VALUES } from '../literals/long-list.js';
import { formatScalar } from '../literals/scalars.js';
import { isNumberKey } from './expressions.js';
import type { Arithmetic, BoundCall, BoundExpression, Comparison } from './plan.js';

const SYMBOLS: Readonly<Record<Comparison | Arithmetic, string>> = {
  eq: '=',
  neq: '<>',
  lt: '<',
  lte: '<=',
  gt: '>',
  gte: '>=',
  add: '+',
  sub: '-',
  mul: '*',
  div: '/',
  mod: '%',
};

/** Higher binds tighter. */
const PRECEDENCE = { or: 1, and: 2, not: 3, test: 4, sum: 5, product: 6, sign: 7, atom: 8 } as const;

/** A column's name, quoted unless it is a plain word that cannot be mistaken for a value. */
export function formatName(name: string): string {
  return /^[a-z_]\w*$/i.test(name) && !/^(null|true|false|nan|infinity)$/i.test(name) ? name : quote(name);
}

/**
 * The expression in SQL-like notation, on one line.
 *
 * @example
 * formatExpression(condition); // price * qty > 100.00 AND region IN ('north', 'south')
 */
export function formatExpression(expression: BoundExpression): string {
  const own = precedenceOf(expression);
  const operand = (argument: BoundExpression, least = own + 1) =>
    precedenceOf(argument) < least ? `(${formatExpression(argument)})` : formatExpression(argument);

  switch (expression.op) {
    case 'column':
      return formatName(expression.name);
    case 'literal':
      return formatScalar(expression.value, expression.type);
    case 'ordinal':
      return 'ordinal()';
    case 'compare':
      return `${operand(expression.args[0])} ${SYMBOLS[expression.how]} ${operand(expression.args[1])}`;
    case 'arithmetic':
      return `${operand(expression.args[0], own)} ${SYMBOLS[expression.how]} ${operand(expression.args[1])}`;
    case 'and':
    case 'or':
      return expression.args.map((argument) => operand(argument)).join(` ${expression.op.toUpperCase()} `);
    case 'not':
      return `NOT ${operand(expression.args[0], PRECEDENCE.atom)}`;
    case 'neg':
      return `-${operand(expression.args[0])}`;
    case 'isNull':
      return `${operand(expression.args[0])} IS NULL`;
    case 'isIn': {
      const { args, values } = expression;
      const shown = (isLong(values) ? values.shown : values.slice(0, MAX_SHOWN_VALUES)).map((value) =>
        formatScalar(value, args[0].type),
      );
      if (values.length > shown.length) shown.push(`… ${values.length - shown.length} more`);
      return `${operand(args[0])} IN (${shown.join(', ')})`;
    }
    case 'field':
      return `${operand(expression.args[0], own)}.${formatName(expression.name)}`;
    case 'get':
      return `${operand(expression.args[0], own)}[${formatExpression(expression.args[1])}]`;
    case 'abs':
    case 'size':
    case 'hash':
    case 'fail':
    case 'mayJoin':
    case 'coalesce':
      return `${expression.op}(${expression.args.map(formatExpression).join(', ')})`;
    case 'call':
      return formatCall(expression);
    case 'when': {
      const last = expression.args.length - 1;
      const keyword = (index: number) => (index === last ? 'ELSE' : index % 2 === 0 ? 'WHEN' : 'THEN');
      return `CASE ${expression.args.map((part, index) => `${keyword(index)} ${formatExpression(part)}`).join(' ')} END`;
    }
    case 'cast': {
      if (isNumberKey(expression)) return `exact(${formatExpression(expression.args[0])})`;
      const name = expression.lenient ? 'TRY_CAST' : 'CAST';
      return `${name}(${formatExpression(expression.args[0])} AS ${typeName(expression.type)})`;
    }
  }
}

function formatCall({ fn, args, type, options: { units, source, flags, into, ...others } }: BoundCall): string {
  const label = (position: number): string => {
    if (fn === 'struct') return `${formatName(childFields(type)[position]!.name)}: `;
    return units && position > 0 ? `${units[position - 1]}s: ` : '';
  };
  const parts = [
    ...args.map((argument, position) => `${label(position)}${formatExpression(argument)}`),
    ...(into === undefined ? [] : [formatParsed(into.type)]),
    ...Object.entries(others).map(
      ([name, value]) => `${name}: ${typeof value === 'string' ? formatScalar(value, STRING) : value}`,
    ),
  ];
  if (source !== undefined) parts.splice(1, 0, `/${source}/${flags}`);
  return `${fn}(${parts.join(', ')})`;
}

function formatParsed(type: DataType): string {
  if (type.kind !== 'variant' || !type.paths) return typeName(type);
  return `keys: [${type.paths.map((keys) => keys.map(formatName).join('.')).join(', ')}]`;
}

function precedenceOf(expression: BoundExpression): number {
  switch (expression.op) {
    case 'or':
    case 'and':
    case 'not':
      return PRECEDENCE[expression.op];
    case 'compare':
    case 'isNull':
    case 'isIn':
      return PRECEDENCE.test;
    case 'arithmetic':
      return expression.how === 'add' || expression.how === 'sub' ? PRECEDENCE.sum : PRECEDENCE.product;
    case 'neg':
      return PRECEDENCE.sign;
    default:
      return PRECEDENCE.atom;
  }
}
