// The messages for rows of JSON that cannot be read.
import { type JsonMisfit, misfitAt, shownText, TOO_DEEP } from '../../compute/json/misfit.js';
import type { UnparsedJson } from '../../compute/json/parser.js';
import { describeValue, excerpt } from '../../errors/messages.js';
import type { SpillwayError } from '../../errors/spillway-error.js';
import { JsonFault } from '../../kernels/codes.js';
import { ConversionError } from '../rows/conversion-error.js';
import type { TextSpan } from '../text/span.js';

const UNKNOWN_KEY =
  'neither the schema nor the sample of first rows had this key. Declare it in schema, or raise sampleSize.';
/** How much of the text at a fault a message shows. */
const SHOWN_CHARACTERS = 20;

/** Advice by the text that starts at a fault. */
const ADVICE: readonly (readonly [RegExp, string])[] = [
  [/^(NaN|-?Infinity|-?inf|nan)\b/, 'JSON has no NaN or Infinity. Have them written as null or in quotes.'],
  [/^(\/\/|\/\*|#)/, 'JSON has no comments.'],
  [/^(['‘’“”]|(None|True|False)\b)/, 'JSON has straight double quotes, and the words null, true and false.'],
  [/^\\/, 'A backslash in a string must be written twice.'],
  [/^[\t\r\n]/, 'A string is not closed, or has a tab or a line break that is not escaped.'],
];

export function conversionErrorOf({ index, path, problem, code }: JsonMisfit): ConversionError {
  return path.reduceRight((error, step) => error.within(step), new ConversionError(index, problem, code));
}

/** The error for a value in the row that starts at an offset. */
export function misfitError(text: TextSpan, start: number, misfit: JsonMisfit): SpillwayError {
  return conversionErrorOf(misfit).toError(() => text.placeAt(start));
}

/** The error for a row that stopped the parser. */
export function unparsedError(text: TextSpan, row: UnparsedJson, inArray: boolean): SpillwayError {
  const start = row.address - text.address;
  const badByte = text.findBadByte(start, start + row.length);
  if (badByte !== undefined) return text.badByteError(badByte);
  if (row.fault === JsonFault.UnknownKey)
    return misfitError(text, start, { ...misfitAt(0, UNKNOWN_KEY), path: row.path });
  if (row.fault === JsonFault.Depth) return text.error('INVALID_VALUE', start, TOO_DEEP);
  const shown = shownText(text.heap, row).trimEnd();
  if (row.faultAt <= row.address + row.length)
    return text.error('CORRUPT_DATA', start, `${describeValue(shown)} is not valid JSON. ${explain(text, row, shown)}`);
  const place = inArray
    ? 'each item of the array must be an object, but this is'
    : 'each line must hold an object, but this holds';
  return text.error('CORRUPT_DATA', start, `${place} ${shown.startsWith('[') ? 'an array' : excerpt(shown)}.`);
}

function explain(text: TextSpan, { address, length, faultAt }: UnparsedJson, shown: string): string {
  if (shown.includes('\0')) return "If the file is UTF-16, pass encoding: 'utf-16le'.";
  const rest = shownText(text.heap, { address: faultAt, length: address + length - faultAt });
  if (rest.trim() === '') return 'It ends too soon.';
  if (rest.trim() === ',') return 'Objects may have commas between them only inside one array.';
  const advice = ADVICE.find(([pattern]) => pattern.test(rest))?.[1];
  if (faultAt === address) return advice ?? 'The file must hold a sequence of objects, or one array of them.';
  const [first, line] = [text.lineAt(address - text.address), text.lineAt(faultAt - text.address)];
  const place = `It goes wrong ${line === first ? '' : `on line ${line}, `}at ${describeValue(rest.slice(0, SHOWN_CHARACTERS))}.`;
  return advice ? `${place} ${advice}` : place;
}
