// `maxInvalid` holds for a whole scan, so the rows that its tasks leave out are added up.

import { quote, SpillwayError } from '../../errors/spillway-error.js';
import type { Source } from '../../exec/sources/source.js';
import type { TextSettings } from '../../io/text/options.js';
import type { Rejections } from '../stages/stage.js';

/** The same source, which counts its invalid rows in `rejections` if they are limited. */
export function countingRejections(source: Source, id: number, rejections: Rejections): Source {
  const { onInvalid, maxInvalid = Infinity } = ('options' in source ? source.options : {}) as Partial<TextSettings>;
  if (!('options' in source) || maxInvalid === Infinity) return source;
  const counting: TextSettings['onInvalid'] = (row) => {
    rejections[id] = { count: (rejections[id]?.count ?? 0) + 1, maxInvalid, example: row.file };
    return typeof onInvalid === 'function' ? onInvalid(row) : undefined;
  };
  return { ...source, options: { ...source.options, onInvalid: counting } } as Source;
}

/** The sums, unless one is too large. */
export function addRejections(all: readonly (Rejections | undefined)[]): Rejections {
  const sums: Rejections = {};
  for (const [id, own] of all.flatMap((rejections) => Object.entries(rejections ?? {})))
    sums[id] = { ...own, count: own.count + (sums[id]?.count ?? 0) };
  const excess = Object.values(sums).find(({ count, maxInvalid }) => count > maxInvalid);
  if (!excess) return sums;
  throw new SpillwayError(
    'LIMIT_EXCEEDED',
    `A scan has ${excess.count} invalid rows, in files such as ${quote(excess.example)}, and maxInvalid allows ${excess.maxInvalid}.`,
  );
}
