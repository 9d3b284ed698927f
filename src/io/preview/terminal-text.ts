/** Wide enough for any number, timestamp or UUID, so that only text and bytes are ever cut. */
const MAX_WIDTH = 48;
/** Combining marks take no room, so the width alone does not bound a cell's length. */
const MAX_LENGTH = 8 * MAX_WIDTH;

/** What moves the cursor, reorders the line or cannot be seen. The joiners that scripts and emoji need are spared. */
const HIDDEN = /(?![\u200c\u200d])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;
const AMBIGUOUS = /^$|^["\s]|\s$/;
const PLAIN = /^[ -~]*$/;
const ZERO_WIDTH = /^[\p{Mn}\p{Me}\p{Cf}]/u;
const DOUBLE_WIDTH =
  /\p{Emoji_Presentation}|\p{Emoji}\ufe0f|[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe6f\uff01-\uff60\uffe0-\uffe6\u{20000}-\u{3fffd}]/u;

let segmenter: Intl.Segmenter | undefined;

function charactersOf(text: string): string[] {
  if (PLAIN.test(text)) return [...text];
  segmenter ??= new Intl.Segmenter();
  return Array.from(segmenter.segment(text), ({ segment }) => segment);
}

function characterWidth(character: string): number {
  if (ZERO_WIDTH.test(character)) return 0;
  return DOUBLE_WIDTH.test(character) ? 2 : 1;
}

/** How many columns of a terminal the text takes. */
export function displayWidth(text: string): number {
  if (PLAIN.test(text)) return text.length;
  return charactersOf(text).reduce((width, character) => width + characterWidth(character), 0);
}

function escapeCharacter(character: string): string {
  const hex = character.codePointAt(0)!.toString(16);
  return hex.length > 4 ? `\\u{${hex}}` : `\\u${hex.padStart(4, '0')}`;
}

/** The text with an escape for each character that a terminal would obey or hide. */
export function escapeHidden(text: string): string {
  return text.replace(HIDDEN, escapeCharacter);
}

/** Any text as a line that is safe to print: in quotes and escaped where it could mislead. */
export function showWhole(text: string, quoted = false): string {
  return quoted || AMBIGUOUS.test(text) || text.search(HIDDEN) >= 0 ? escapeHidden(JSON.stringify(text)) : text;
}

/** As `showWhole`, but cut if long. */
export function showText(text: string, quoted = false): string {
  return cut(showWhole(text.slice(0, MAX_LENGTH), quoted || AMBIGUOUS.test(text)), text);
}

/** As `showText`, for JSON, whose strings have their quotes already. */
export function showJson(json: string): string {
  return cut(escapeHidden(json.slice(0, MAX_LENGTH)), json);
}

function cut(shown: string, whole: string): string {
  if (whole.length <= MAX_LENGTH && displayWidth(shown) <= MAX_WIDTH) return shown;
  let width = 0;
  const kept = charactersOf(shown).filter((character) => {
    width += characterWidth(character);
    return width < MAX_WIDTH;
  });
  return `${kept.join('')}…`;
}
