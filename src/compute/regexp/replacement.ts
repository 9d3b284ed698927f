// `String`'s own `replace` reads a replacement with `$` again for each text, which takes several times as long as the match.
import type { RegExpGroups } from '../../plan/functions/regexp-groups.js';
import { forEachMatch, groupOf } from './all-matches.js';

export type ReplacementPart =
  | { readonly kind: 'text'; readonly value: string }
  | { readonly kind: 'group'; readonly value: number | string }
  /** All the text on one side of the match. */
  | { readonly kind: 'side'; readonly value: 'before' | 'after' };

const REFERENCE = /\$(?:[$&`']|\d\d?)/g;
const NAMED_REFERENCE = /\$(?:[$&`']|\d\d?|<[^>]*>)/g;

/** What a reference stands for. One that names no group by its number is plain text. */
function partsOfReference(reference: string, { count }: RegExpGroups): ReplacementPart[] {
  const mark = reference[1];
  if (mark === '$') return [{ kind: 'text', value: '$' }];
  if (mark === '&') return [{ kind: 'group', value: 0 }];
  if (mark === '`' || mark === "'") return [{ kind: 'side', value: mark === '`' ? 'before' : 'after' }];
  if (mark === '<') return [{ kind: 'group', value: reference.slice(2, -1) }];
  const end = Number(reference.slice(1)) > count ? 2 : reference.length;
  const number = Number(reference.slice(1, end));
  if (number < 1 || number > count) return [{ kind: 'text', value: reference }];
  return [
    { kind: 'group', value: number },
    { kind: 'text', value: reference.slice(end) },
  ];
}

/** The parts of a replacement, as `String`'s `replace` reads it for a pattern with these groups. */
export function parseReplacement(replacement: string, groups: RegExpGroups): ReplacementPart[] {
  if (!replacement.includes('$')) return [{ kind: 'text', value: replacement }];
  const parts: ReplacementPart[] = [];
  let at = 0;
  for (const { 0: reference, index } of replacement.matchAll(groups.names.length > 0 ? NAMED_REFERENCE : REFERENCE)) {
    parts.push({ kind: 'text', value: replacement.slice(at, index) }, ...partsOfReference(reference, groups));
    at = index + reference.length;
  }
  parts.push({ kind: 'text', value: replacement.slice(at) });
  return parts.filter(({ kind, value }) => kind !== 'text' || value !== '');
}

/** As `text.replace`, with a replacement that has been parsed. */
export function replaceIn(text: string, regExp: RegExp, parts: readonly ReplacementPart[]): string {
  const only = parts.length === 1 ? parts[0] : undefined;
  if (only?.kind === 'text' && !only.value.includes('$')) return text.replace(regExp, only.value);
  let result = '';
  let at = 0;
  forEachMatch(regExp, text, (match) => {
    result += text.slice(at, match.index);
    at = match.index + match[0].length;
    for (let index = 0; index < parts.length; index++) {
      const part = parts[index]!;
      if (part.kind === 'text') result += part.value;
      else if (part.kind === 'group') result += groupOf(match, part.value) ?? '';
      else result += part.value === 'before' ? text.slice(0, match.index) : text.slice(at);
    }
  });
  return result + text.slice(at);
}
