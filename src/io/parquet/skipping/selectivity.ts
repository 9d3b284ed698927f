import type { Counters } from '../../../memory/counters.js';

/** What was seen this many rows ago counts half, so that a change in the data shows within a few row groups. */
const HALF_LIFE = 500_000;

interface ChunkShape {
  readonly bytes: number;
  /** How many of those its dictionary takes. */
  readonly dictionary: number;
  readonly pages: number;
  readonly rows: number;
}

/** How the rows that pass a scan's filters have been spread lately. They come in spans, at most one to a batch. */
export class Selectivity {
  readonly #counters: Counters;
  #totals = [0, 0, 0];
  #recent = [0, 0, 0];

  constructor(counters: Counters) {
    this.#counters = counters;
  }

  /** Takes in what the drivers have seen since the last call. Returns whether they have seen anything at all. */
  update(): boolean {
    const totals = (['rowsFiltered', 'rowsSpanned', 'spans'] as const).map((count) => this.#counters.get(count));
    const weight = 0.5 ** ((totals[0]! - this.#totals[0]!) / HALF_LIFE);
    this.#recent = totals.map((total, at) => weight * this.#recent[at]! + total - this.#totals[at]!);
    this.#totals = totals;
    return totals[0]! > 0;
  }

  /** The likely cost, in bytes, of fetching a chunk's dictionary and only the pages in which a row passes. */
  costOnDemand({ bytes, dictionary, pages, rows }: ChunkShape, perRequest: number): number {
    const [filtered, spanned, spans] = this.#recent as [number, number, number];
    const touched = Math.min(pages, (rows * spans + pages * spanned) / filtered);
    const apart = pages > 1 ? dictionary : 0;
    return touched * ((bytes - apart) / pages + perRequest) + Math.min(1, touched) * (apart && apart + perRequest);
  }
}
