/** Wakes the one task that waits on it. A ring that nobody waits for is lost, so waiters test their condition first. */
export class Notify {
  #wake: (() => void) | undefined;

  wait(): Promise<void> {
    return new Promise((resolve) => {
      this.#wake = resolve;
    });
  }

  notify(): void {
    this.#wake?.();
  }
}
