import { tableFromJSON } from 'apache-arrow';
import type { Answer } from '../harness/answer.js';
import { checkOf, madeRows } from './made-rows.js';

/** Turns objects into a table. */
export async function build({ length }: { readonly length: number }): Promise<Answer> {
  return checkOf(tableFromJSON(madeRows(length) as Record<string, unknown>[]));
}
