/** This many row groups show whether a kind of skipping suits the data. */
export const TRIAL = 4;
/** It goes on while it gains in this part of the row groups. */
const LEAST_WINS = 1 / 8;
/** Otherwise it is tried on one in this many, since data can change along the way. */
const RETRY_EVERY = 32;

/** Keeps one kind of skipping going for as long as it pays, over all the files of a scan. */
export class AdaptiveSwitch {
  readonly #trials: Promise<void>[] = [];
  #onTrial = 0;
  #tries = 0;
  #wins = 0;
  #passedOver = 0;

  /**
   * Has `attempt` try those of the items that are worth it, in at most two rounds. It returns how many of them gained.
   * Items that cost no more together than apart are tried `atOnce`.
   */
  async run<Item>(
    items: readonly Item[],
    atOnce: boolean,
    attempt: (items: readonly Item[]) => Promise<number>,
  ): Promise<void> {
    const round = async (chosen: readonly Item[]): Promise<void> => {
      if (chosen.length === 0) return;
      const wins = await attempt(chosen);
      this.#wins += wins;
      this.#tries += chosen.length;
    };
    const places = Math.max(0, TRIAL - this.#onTrial);
    const first = atOnce && places > 0 ? items : items.slice(0, places);
    if (first.length > 0) {
      this.#onTrial += first.length;
      const trial = round(first);
      this.#trials.push(trial);
      await trial;
    }
    if (first.length === items.length) return;
    await Promise.allSettled(this.#trials);
    const pays = this.#wins >= LEAST_WINS * this.#tries;
    await round(items.slice(first.length).filter(() => pays || ++this.#passedOver % RETRY_EVERY === 0));
  }
}
