import { setTimeout as delay } from 'node:timers/promises';
import type { Answer } from '../harness/answer.js';
import { deliver, q1, type Scan, summarize } from './spillway-scan.js';

const WORK = { q1, deliver, summarize };

/** Does the work, and also gives the most memory that the run charged to its budget. */
export async function watch({ work, ...scan }: Scan & { readonly work: keyof typeof WORK }) {
  let peakMemory = Number.NaN;
  const answer: Answer = await WORK[work]({ ...scan, onProgress: (stats) => ({ peakMemory } = stats) });
  return { answer, peakMemory };
}

/** Takes one batch, stalls for two spells, then takes the rest. Gives the bytes read by the end of each of the three. */
export async function stall({ spellMs, ...scan }: Scan & { readonly spellMs: number }) {
  const reports: number[] = [];
  const bytesRead = { firstSpell: Number.NaN, secondSpell: Number.NaN };

  async function waitOneSpell(): Promise<number> {
    const reportsBefore = reports.length;
    await delay(spellMs);
    if (reports.length === reportsBefore)
      throw new Error('No progress came during the stall, so its reads are unknown.');
    return reports.at(-1)!;
  }

  const answer = await deliver({ ...scan, onProgress: (stats) => reports.push(stats.bytesRead) }, async () => {
    bytesRead.firstSpell = await waitOneSpell();
    bytesRead.secondSpell = await waitOneSpell();
  });
  return { answer, ...bytesRead, total: reports.at(-1)! };
}
