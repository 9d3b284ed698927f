// What to do with a value of the wrong type. A cast is advised only where it exists.
import { castAdvice } from './cast-advice.js';
import { canCast, isNumeric } from './casts.js';
import { type DataType, isTemporal, MAX_PRECISION, typeName } from './data-type.js';

/** A value in a message: how it is called there, and its type. */
export type Subject = readonly [name: string, type: DataType];

/** Whole sentences on how to give the subject a type, or nothing if there is no way. */
export function conversionAdvice([name, from]: Subject, to: DataType): string {
  if (canCast(from, to)) return `Convert ${name} with .cast('${typeName(to)}').`;
  const advice = castAdvice(from, to);
  return advice && `Convert ${name}. ${advice}`;
}

/** The lower the rank, the likelier it is that a column of the type holds values of another, as text holds dates. */
function rankOf(type: DataType): number {
  const loose: DataType['kind'][] = ['variant', 'string', 'binary', 'bool'];
  if (loose.includes(type.kind)) return loose.indexOf(type.kind);
  return loose.length + (isNumeric(type) ? 0 : type.kind === 'timestamp' ? 1 : 2);
}

/** Whole sentences on how to give two values one type. */
export function meetingAdvice(first: Subject, second: Subject): string {
  const [from, to] = rankOf(first[1]) < rankOf(second[1]) ? [first, second] : [second, first];
  return (
    conversionAdvice(from, to[1]) ||
    conversionAdvice(to, from[1]) ||
    "They have nothing in common but text: .cast('string') both."
  );
}

/** A whole sentence on how to compute a result that does not fit this type. */
export function overflowAdvice(type: DataType): string {
  if (isTemporal(type)) {
    return type.kind === 'timestamp' && type.unit !== 'ms'
      ? "Cast to a type with a longer range first, such as 'timestamp(ms)'."
      : 'Leave out such rows with filter() first.';
  }
  const wider = type.kind === 'decimal' ? "'float64', which rounds" : `'decimal(${MAX_PRECISION},0)'`;
  return `Cast to a wider type first, such as ${wider}.`;
}
