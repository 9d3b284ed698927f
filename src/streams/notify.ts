/** Wakes the one task that waits on it. A notification without a waiter is lost, so waiters test their condition. */
export class Notify {
  #wake: (() => void) | undefined;

  wait(): Promise<void> {
    return new Promise((resolve) => {
      this.#wake = resolve;
    });
  }

  notify(): void {
    const wake = this.#wake;
    // Resolving a promise again is slow, since V8 reports each such call to Node.
    this.#wake = undefined;
    wake?.();
  }
}
