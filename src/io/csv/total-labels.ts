// The words with which spreadsheets and reports label their last rows.

const TOTAL_WORDS = [
  '(?:grand|sub|overall)?[ -]?totals?|sums?',
  'totale[ns]?|totali|totalt|totaux|totais|(?:eind)?totaal|total g[ée]n[ée]ral|total geral|totale complessivo',
  '(?:gesamt|end|zwischen)?summe|(?:ins)?gesamt|(?:gesamt)?ergebnis|somm[ae]|som|soma|summ?a|(?:total|slut)summa',
  'i ?alt|samlet|yhteensä|kokku|kopā|iš viso|razem|ogółem|celkem|spolu|skupaj|ukupno|összesen|(?:genel )?toplam',
  'итого|итог|всего|общий итог|разом|всього|усього|общо|σύνολο|المجموع|الإجمالي|סה"כ|कुल|รวม|tổng(?: cộng)?|jumlah',
  '[合总總総小][计計]|합계|총계|소계|∑|σ',
].join('|');

/** A label may be set off by marks, as in `** TOTAL: **`. */
const whole = (words: string): RegExp => new RegExp(`^[^\\p{L}\\p{N}]*(?:${words})[^\\p{L}\\p{N}]*$`, 'iu');
const ONLY_TOTAL = whole(TOTAL_WORDS);
/** These are also names, currencies and functions, unless a colon follows. */
const OTHER_MEANING = /^(?:sums?|som|somm?a|summ?a|σ)$/iu;
const TOTAL_WITH_FIGURE = new RegExp(`^(?:${TOTAL_WORDS})(?: \\p{L}+)?(?: ?[:：=] ?\\S?| \\()\\d`, 'iu');
const TOTAL_OF = new RegExp(
  `^(?:${TOTAL_WORDS}) (?:\\(|(?:for|of|all|amount|sales|revenue|costs?|value|due)\\b)`,
  'iu',
);
const GRAND_TOTAL = whole('grand[ -]?totals?');
const WITH_TOTAL = new RegExp(`(?<!\\p{L})(?:${TOTAL_WORDS})(?!\\p{L})|^(?:all|overall)$`, 'iu');
const OTHER_SUMMARY = whole('average|avg|mean|median|count|rows|records|min(?:imum)?|max(?:imum)?|.*[:：]');
const LONGEST_LABEL = 64;

/** Whether a text says no more than `Total` does. */
export const isTotalLabel = (text: string): boolean => text.length <= LONGEST_LABEL && ONLY_TOTAL.test(text);

/** Whether a text is `Total` or as plain as that, or has its figure with it, as `Total: 12` does. */
export const isPlainTotal = (text: string): boolean =>
  (isTotalLabel(text) && !OTHER_MEANING.test(text)) || TOTAL_WITH_FIGURE.test(text);

/** Whether a text goes on to say what is totalled, as `Total sales` and `Total (EUR)` do, and so is no name. */
export const isQualifiedTotal = (text: string): boolean => TOTAL_OF.test(text);

/** Whether a text is `Grand Total`, which is no name. */
export const isGrandTotal = (text: string): boolean => text.length <= LONGEST_LABEL && GRAND_TOTAL.test(text);

/** Whether a text has such a word, as both `Total sales` and `Total Energies` do, or is `All`. */
export const hasTotalLabel = (text: string): boolean => text.length <= LONGEST_LABEL && WITH_TOTAL.test(text);

/** Whether a text labels what may follow the totals, as `Average` and `Exported:` do. */
export const isSummaryLabel = (text: string): boolean => text.length <= LONGEST_LABEL && OTHER_SUMMARY.test(text);
