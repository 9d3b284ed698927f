// What to do in place of a cast that does not exist, or that has failed. Each piece of advice is followed in a test.
import { canCast, isInstant, isNumeric } from './casts.js';
import { type DataType, isNested, isTemporal, STRING, scaleOf, typeName } from './data-type.js';

const OTHER_UNITS = "or 'ms', 'us' or 'ns' for a finer unit";
const PICKS = { list: '.get(0)', map: '.get(key)', struct: '.field(name)' };
const PARSERS = {
  date: ".parseDate('%d/%m/%Y')",
  time: ".parseTimestamp('%I:%M %p').cast('time')",
  timestamp: ".parseTimestamp('%d/%m/%Y %H:%M')",
};

/** Whole sentences on how to get values of one type from those of another, or nothing if there is no way. */
export function castAdvice(from: DataType, to: DataType): string {
  // A decimal's text has all the digits of its scale.
  if (isNumeric(from) && isTemporal(to))
    return numberToTime(to, '', `${scaleOf(from) > 0 ? ".cast('int64')" : ''}.cast('string')`);
  if (isTemporal(from) && isNumeric(to)) return timeToNumber(from, to);
  if (from.kind === 'time' && to.kind === 'timestamp')
    return "A time of day has no date. To give it one, use concat(date, ' ', time).cast('timestamp').";
  if (to.kind === 'variant' || (isNested(to) && (from.kind === 'string' || from.kind === 'variant'))) {
    const parsing = `.parseJson(${to.kind === 'variant' ? '' : `'${typeName(to)}'`})`;
    return from.kind === 'string'
      ? `If the text is JSON, use ${parsing}.`
      : `Go through JSON, with .toJson()${parsing}.`;
  }
  if (to.kind === 'binary') return "For the bytes of its text, use .cast('string').cast('binary').";
  if (from.kind === 'binary' && canCast(STRING, to))
    return `If the bytes are text, use .cast('string').cast('${typeName(to)}').`;
  if (isNested(from) && canCast(STRING, to)) return `Pick one of its values first, as with ${PICKS[from.kind]}.`;
  return '';
}

/** Whole sentences on how to read text, or a variant, that a cast to a date or a time has not understood. */
export function parsingAdvice(from: DataType, to: DataType, shown: string): string {
  if (!isTemporal(to) || (from.kind !== 'string' && from.kind !== 'variant')) return '';
  const asText = from.kind === 'variant' ? ".cast('string')" : '';
  const number = /^'?-?\d+(\.\d+)?'?$/.exec(shown);
  if (number) return numberToTime(to, `.cast('${number[1] ? 'float64' : 'int64'}')`, asText);
  return `A cast reads ISO 8601. For other text, give its pattern, as in ${asText}${PARSERS[to.kind]}.`;
}

/** `asNumber` and `asText` are the calls that make a number and text of the value. */
function numberToTime(to: DataType, asNumber: string, asText: string): string {
  const instant = `${asNumber}.fromEpoch('s')`;
  if (to.kind === 'time') return `For seconds since midnight, use ${instant}.cast('time'), ${OTHER_UNITS}.`;
  const isDate = to.kind === 'date';
  return (
    `For seconds since 1970, use ${instant}${isDate ? '.date()' : ''}, ${OTHER_UNITS}. ` +
    `For a day such as 20260131, use ${asText}.${isDate ? 'parseDate' : 'parseTimestamp'}('%Y%m%d').`
  );
}

function timeToNumber(from: DataType, to: DataType): string {
  const counting = `For seconds since ${isInstant(from) ? '1970' : 'midnight'}, use .epoch('s'), ${OTHER_UNITS}.`;
  if (!isInstant(from)) return counting;
  return `${counting} For a number such as 20260131, use .format('%Y%m%d').cast('${typeName(to)}').`;
}
