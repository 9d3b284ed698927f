// Functions inside random plans. Those that DuckDB computes only near the present, or only to within a rounding, and
// everything about zones, are compared in `test/functions/`.
import { concat } from '../../src/index.js';
import { BOOL, type DataType, FLOAT64, INT32, INTEGER, STRING } from '../../src/types/data-type.js';
import { converted, isNumber } from './casts.js';
import { sqlType } from './duckdb.js';
import type { Random } from './random.js';
import { resultType, type Term, type Untyped } from './term.js';

type Family = (type: DataType) => boolean;
type Maker = () => Term;

const NEEDLES = ['', 'a', 'b', 'é', '1', 'long ', '本'];
const PATTERNS = ['', '%', '_', 'a%', 'no%', 'long %a', '%b%', '%t_e%', '_%_', '%o%h', 'é%'];
/** The calendar repeats after this many days, which are 400 years and a whole number of weeks. */
const CYCLE = 146_097;

function call(expression: unknown, sql: string, type: DataType, ...operands: Term[]): Term {
  const failures = operands.flatMap((operand) => operand.failures);
  return { expression: expression as Untyped, sql: `(${sql})::${sqlType(type)}`, type, failures };
}

function textTests(random: Random, text: Maker): Maker[] {
  const names = { startsWith: 'starts_with', endsWith: 'ends_with', contains: 'contains' };
  const method = () => random.pick(['startsWith', 'endsWith', 'contains'] as const);
  return [
    (a = text(), how = method(), needle = random.pick(NEEDLES)) =>
      call(a.expression[how](needle), `${names[how]}(${a.sql}, '${needle}')`, BOOL, a),
    (a = text(), pattern = random.pick(PATTERNS)) =>
      call(a.expression.like(pattern), `${a.sql} like '${pattern}'`, BOOL, a),
    (a = text()) => call(a.expression.matches(/^[0-9]|b/), `regexp_matches(${a.sql}, '^[0-9]|b')`, BOOL, a),
  ];
}

function texts(random: Random, text: Maker): Maker[] {
  return [
    (a = text()) => call(a.expression.trim(), `trim(${a.sql})`, STRING, a),
    (a = text(), start = random.between(0, 3), end = random.between(0, 9)) =>
      call(a.expression.slice(start, end), `(${a.sql})[${start + 1}:${end}]`, STRING, a),
    (a = text(), needle = random.pick(NEEDLES)) =>
      call(a.expression.replace(needle, '·x'), `replace(${a.sql}, '${needle}', '·x')`, STRING, a),
    (a = text(), needle = random.pick(NEEDLES)) =>
      call(a.expression.split(needle).get(1), `string_split(${a.sql}, '${needle}')[2]`, STRING, a),
    (a = text(), b = text()) =>
      call(concat(a.expression, '-', b.expression), `concat(${a.sql}, '-', ${b.sql})`, STRING, a, b),
  ];
}

function numbers(random: Random, text: Maker, of: (family: Family) => Term): Maker[] {
  const whole = (a = of((type) => type.kind === 'decimal' || (type.kind === 'float' && type.bits > 16))) => {
    const how = random.pick(['round', 'floor', 'ceil'] as const);
    const type = resultType([a], (operand) => operand[how]());
    return call(a.expression[how](), `${how}(${a.sql})`, type, a);
  };
  const datePart = (a = of((type) => type.kind === 'date')) => {
    const part = random.pick(['year', 'quarter', 'month', 'day', 'weekday'] as const);
    const near = `${part === 'weekday' ? 'isodow' : part}(date '1970-01-01' + (${a.sql} % ${CYCLE})::integer)`;
    return call(a.expression[part](), part === 'year' ? `${near} + 400 * (${a.sql} // ${CYCLE})` : near, INT32, a);
  };
  return [
    whole,
    datePart,
    (a = text()) => call(a.expression.length(), `length(${a.sql})`, INTEGER, a),
    (a = of(isNumber), float = converted(a, FLOAT64)) =>
      call(a.expression.sqrt(), `sqrt(${float.sql})`, FLOAT64, float),
  ];
}

/** Makers of calls whose results are of the family. `of` makes an operand of exactly the types that it is given. */
export function functionMakers(random: Random, family: Family, of: (family: Family) => Term): Maker[] {
  const text = () => of((type) => type.kind === 'string');
  if (family(BOOL)) return textTests(random, text);
  if (family(STRING)) return texts(random, text);
  return family === isNumber ? numbers(random, text, of) : [];
}
