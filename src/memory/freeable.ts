/** On Node 20 a `vm` context, such as a test runner's, lacks the symbol. Compiled `using` then looks for this one. */
const dispose: typeof Symbol.dispose = (Symbol.dispose ?? Symbol.for('Symbol.dispose')) as typeof Symbol.dispose;

/**
 * Something that holds blocks of the heap, and that `using` frees at the end of a scope. The compiled form of `using`
 * allocates, so it is for scopes that are entered once for a batch at most.
 */
export abstract class Freeable {
  abstract free(): void;

  [dispose](): void {
    this.free();
  }
}

/** Frees the parts that it owns. With `using`, it also serves a scope that makes them late or in a loop. */
export class Composite extends Freeable {
  readonly #parts: Pick<Freeable, 'free'>[] = [];

  /** Has a part freed along with this, and passes it on. */
  own<Part extends Pick<Freeable, 'free'>>(part: Part): Part {
    this.#parts.push(part);
    return part;
  }

  free(): void {
    for (const part of this.#parts) part.free();
  }
}
