// The messages for rows of JSON that cannot be read.
import { type JsonMisfit, misfitAt, shownText, TOO_DEEP } from '../../compute/json/misfit.js';
import type { UnparsedJson } from '../../compute/json/parser.js';
import { explainSyntax, textAtFault } from '../../compute/json/syntax-fault.js';
import { describeValue, excerpt } from '../../errors/messages.js';
import type { SpillwayError } from '../../errors/spillway-error.js';
import { JsonFault } from '../../kernels/codes.js';
import { ConversionError } from '../rows/conversion-error.js';
import type { TextSpan } from '../text/span.js';

const UNKNOWN_KEY =
  'neither the schema nor the sample of first rows had this key. Declare it in schema, or raise sampleSize.';

export function conversionErrorOf({ index, path, problem, advice, code }: JsonMisfit): ConversionError {
  const innermost = new ConversionError(index, advice ? `${problem} ${advice}` : problem, code);
  return path.reduceRight((error, step) => error.within(step), innermost);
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

function explain(text: TextSpan, row: UnparsedJson, shown: string): string {
  if (shown.includes('\0')) return "If the file is UTF-16, pass encoding: 'utf-16le'.";
  if (textAtFault(text.heap, row).trim() === ',') return 'Objects may have commas between them only inside one array.';
  const [first, line] = [text.lineAt(row.address - text.address), text.lineAt(row.faultAt - text.address)];
  return (
    explainSyntax(text.heap, row, line === first ? '' : `on line ${line}, `) ??
    'The file must hold a sequence of objects, or one array of them.'
  );
}
