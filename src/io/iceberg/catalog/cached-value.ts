import { unlessAborted } from '../../../streams/abortable.js';

/** The AWS SDK also starts to ask for new credentials this long before they expire. */
const RENEWAL_MARGIN_MS = 300_000;

/** When to renew something that has just arrived and expires at the given time. */
export function renewalTime(expiresAt: number): number {
  return expiresAt - Math.min(RENEWAL_MARGIN_MS, (expiresAt - Date.now()) / 2);
}

/** A value that is fetched once for all who ask for it at the same time. A failure is not cached. */
export class CachedValue<Value> {
  #value: Value | undefined;
  #pending: { readonly result: Promise<Value>; readonly signal: AbortSignal } | undefined;

  constructor(value?: Value) {
    this.#value = value;
  }

  /** `fetchValue` must end when `signal` aborts. The others who were waiting for it then fetch the value themselves. */
  async get(
    signal: AbortSignal,
    fetchValue: () => Promise<Value>,
    isUsable: (value: Value) => boolean = () => true,
  ): Promise<Value> {
    for (;;) {
      signal.throwIfAborted();
      if (this.#value !== undefined && isUsable(this.#value)) return this.#value;
      this.#pending ??= { result: this.#keep(fetchValue()), signal };
      const pending = this.#pending;
      try {
        return await unlessAborted(pending.result, signal);
      } catch (error) {
        if (!pending.signal.aborted) throw error;
      }
    }
  }

  async #keep(fetching: Promise<Value>): Promise<Value> {
    try {
      this.#value = await fetching;
      return this.#value;
    } finally {
      this.#pending = undefined;
    }
  }
}
