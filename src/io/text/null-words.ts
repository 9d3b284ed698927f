/** As databases, Hive, R, pandas, SAS, spreadsheets and statistics offices write it. */
const NULL_WORD =
  /^(?:[(<]?(?:null|n\/?a|none|nil|missing|blank|empty)[)>]?|\\{1,2}n|na[nt]|n\.a\.?|undefined|#n\/a|#[a-z/0]+[!?]|[-–—]{1,2}|\.{1,3}|\*{1,3}|\?)$/i;

/** Whether a text often stands for a missing value. Only `nullValues` makes it one, since `NA` is also Namibia. */
export const isNullWord = (text: string): boolean => NULL_WORD.test(text);

/** The advice to add words to the `nullValues` that were passed. */
export function nullValuesAdvice(passed: readonly string[], words: readonly string[]): string {
  const literals = [...new Set([...passed, ...words])].map(literalOf);
  return `Pass nullValues: [${literals.join(', ')}]`;
}

/** A text as source code, for advice that is to be copied. */
export function literalOf(text: string): string {
  const escaped = text
    .replace(/['\\]/g, '\\$&')
    .replace(/\p{Cc}/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, '0')}`);
  return `'${escaped}'`;
}
