import fc from 'fast-check';

/** Choices that follow from one seed. */
export class Random {
  readonly #generate: fc.GeneratorValue;

  constructor(seed: number) {
    this.#generate = fc.sample(fc.gen(), { seed, numRuns: 1, unbiased: true })[0]!;
  }

  draw<T>(arbitrary: fc.Arbitrary<T>): T {
    return this.#generate(() => arbitrary);
  }

  /** Both ends are included. */
  between(min: number, max: number): number {
    return this.#generate(fc.integer, { min, max });
  }

  chance(probability: number): boolean {
    return this.between(0, 999) < 1000 * probability;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.between(0, items.length - 1)]!;
  }

  several<T>(min: number, max: number, make: (index: number) => T): T[] {
    return Array.from({ length: this.between(min, max) }, (_, index) => make(index));
  }

  /** Different items, in any order. There are fewer than `min` only if there are no more. */
  subset<T>(items: readonly T[], min: number, max: number): T[] {
    const [minLength, maxLength] = [Math.min(min, items.length), Math.min(max, items.length)];
    return this.draw(fc.shuffledSubarray([...items], { minLength, maxLength }));
  }
}
