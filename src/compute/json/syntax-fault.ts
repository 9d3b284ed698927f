import { describeValue } from '../../errors/messages.js';
import type { Heap } from '../../memory/heap.js';
import { shownText } from './misfit.js';
import type { UnparsedJson } from './parser.js';

/** How much of the text at a fault a message shows. */
const SHOWN_CHARACTERS = 20;
/** Enough to see a comma past a line break and its indentation. */
const LOOK_BACK = 100;

/** Advice by the text that starts at a fault. */
const ADVICE: readonly (readonly [RegExp, string])[] = [
  [/^(NaN|-?Infinity|-?inf|nan)\b/, 'JSON has no NaN or Infinity. Have them written as null or in quotes.'],
  [/^(\/\/|\/\*|#)/, 'JSON has no comments.'],
  [/^(['‘’“”]|(None|True|False)\b)/, 'JSON has straight double quotes, and the words null, true and false.'],
  [/^\\/, 'A backslash in a string must be written twice.'],
  [/^[\t\r\n]/, 'A string is not closed, or has a tab or a line break that is not escaped.'],
];

/** The text from a fault of syntax on. */
export function textAtFault(heap: Heap, { address, length, faultAt }: UnparsedJson): string {
  return shownText(heap, { address: faultAt, length: address + length - faultAt });
}

/**
 * Says where some text stops being JSON, and why if the mistake is a common one. `place` goes before the word "at".
 * It is undefined for a fault at the very start that is no such mistake.
 */
export function explainSyntax(heap: Heap, unparsed: UnparsedJson, place = ''): string | undefined {
  const { address, faultAt } = unparsed;
  const rest = textAtFault(heap, unparsed);
  if (rest.trim() === '') return 'It ends too soon.';
  const before = shownText(heap, {
    address: Math.max(address, faultAt - LOOK_BACK),
    length: Math.min(faultAt - address, LOOK_BACK),
  });
  const hasLastComma = /^[}\]]/.test(rest) && before.trimEnd().endsWith(',');
  const advice = hasLastComma
    ? 'JSON has no comma after the last value.'
    : ADVICE.find(([pattern]) => pattern.test(rest))?.[1];
  if (faultAt === address) return advice;
  const where = `It goes wrong ${place}at ${describeValue(rest.slice(0, SHOWN_CHARACTERS))}.`;
  return advice ? `${where} ${advice}` : where;
}
