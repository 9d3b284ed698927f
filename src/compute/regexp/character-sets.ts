// What the characters and classes of a pattern match, as far as the first byte of a character can tell.
import type { Assertion } from './syntax.js';

export const BYTES = 256;
export const ASCII = 128;

export interface CharacterSet {
  readonly ascii: readonly boolean[];
  /** Whether it has the characters beyond ASCII, apart from `exceptionsOf`. It is undefined if it may have only some. */
  readonly others: boolean | undefined;
  readonly source: string;
}

/** Classes and escapes that name no character beyond ASCII. */
const NAMES_ONLY_ASCII = /^(?:[ -[\]-~]|\\[dDwWsSfnrtv -/:-@[-`{-~])+$/;

/** Bytes of UTF-8 from `ASCII` up to this one continue a character. */
export const FIRST_LEAD = 0xc0;
/** The first bytes of some characters that a pattern may tell from the others beyond ASCII without naming them. */
export const LEADS = {
  lineBreaks: [0xe2],
  spaces: [0xc2, 0xe1, 0xe2, 0xe3, 0xef],
  /** The long s and the Kelvin sign, which fold to ASCII letters. */
  folded: [0xc5, 0xe2],
  /** These are two characters without the `u` flag, and a test may look between their halves even with it. */
  surrogatePairs: [0xf0, 0xf1, 0xf2, 0xf3, 0xf4],
};

export const CHARACTERS = Array.from({ length: ASCII }, (_, code) => String.fromCharCode(code));

/** Gives the set of each character or class of a pattern with these flags, and the same object for the same source. */
export function characterSets(flags: string): (source: string) => CharacterSet {
  const sets = new Map<string, CharacterSet>();
  return (source) => {
    if (!sets.has(source)) {
      const regExp = new RegExp(source, flags.replace(/[^isu]/g, ''));
      const ascii = CHARACTERS.map((character) => regExp.test(character));
      sets.set(source, { ascii, others: NAMES_ONLY_ASCII.test(source) ? regExp.test('é') : undefined, source });
    }
    return sets.get(source)!;
  };
}

/** The first bytes of the characters that the steps may not treat like all others beyond ASCII. */
export function exceptionsOf(
  steps: readonly { readonly set?: CharacterSet; readonly assertion?: Assertion }[],
  flags: string,
): number[] {
  return steps.flatMap(({ set, assertion }) => [
    ...(set?.source === '.' || assertion === 'lineStart' || assertion === 'lineEnd' ? LEADS.lineBreaks : []),
    ...(set && /\\s/i.test(set.source) ? LEADS.spaces : []),
    ...(flags.includes('i') && flags.includes('u') ? LEADS.folded : []),
    ...(set?.others || assertion === 'noBoundary' ? LEADS.surrogatePairs : []),
  ]);
}
