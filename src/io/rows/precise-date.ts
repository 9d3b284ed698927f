const NANOSECONDS_PER_MILLISECOND = 1_000_000n;

/**
 * A timestamp with digits below the millisecond. As a `Date`, it is the millisecond that it falls in.
 *
 * @example
 * new PreciseDate(1_700_000_000_123_456_000n).toJSON(); // '2023-11-14T22:13:20.123456Z'
 */
export class PreciseDate extends Date {
  /** What lies below the millisecond, so that `Date`'s setters move the whole instant. */
  readonly #nanoseconds: number;

  constructor(epochNanoseconds: bigint) {
    const rest = epochNanoseconds % NANOSECONDS_PER_MILLISECOND;
    const nanoseconds = rest < 0n ? rest + NANOSECONDS_PER_MILLISECOND : rest;
    super(Number((epochNanoseconds - nanoseconds) / NANOSECONDS_PER_MILLISECOND));
    this.#nanoseconds = Number(nanoseconds);
  }

  /** The exact instant, in nanoseconds since 1970-01-01T00:00:00Z. */
  get epochNanoseconds(): bigint {
    return BigInt(this.getTime()) * NANOSECONDS_PER_MILLISECOND + BigInt(this.#nanoseconds);
  }

  /** ISO 8601 in UTC, to the microsecond or the nanosecond as the instant needs. */
  override toJSON(): string {
    const digits = String(this.#nanoseconds)
      .padStart(6, '0')
      .replace(/(000)+$/, '');
    // An invalid date gives null.
    return super.toJSON()?.replace('Z', `${digits}Z`) ?? null;
  }
}
