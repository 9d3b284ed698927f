/** A chunk of a file, or null at the file's end. */
export type Piece = Uint8Array | null;

/** Pieces that are read once, but whose start can be looked at any number of times before that. */
export class PeekableChunks {
  readonly #pieces: AsyncIterator<Piece, void>;
  readonly #recorded: (Piece | undefined)[] = [];
  #taken = 0;
  /** Whoever asked may have stopped waiting. The piece, or the failure, is then the next reader's. */
  #recording: Promise<void> | undefined;

  constructor(pieces: AsyncIterator<Piece, void>) {
    this.#pieces = pieces;
  }

  /** The piece at a position, which is kept for `take`. */
  async at(position: number): Promise<Piece> {
    while (position >= this.#recorded.length) {
      this.#recording ??= this.#record();
      await this.#recording;
    }
    return this.#recorded[position] ?? null;
  }

  /** The next piece, which is good until the one after it is asked for. */
  async take(): Promise<Piece> {
    if (this.#taken === this.#recorded.length && this.#recording) await this.#recording;
    if (this.#taken === this.#recorded.length) return (await this.#pieces.next()).value ?? null;
    const piece = this.#recorded[this.#taken] ?? null;
    this.#recorded[this.#taken++] = undefined;
    return piece;
  }

  /** This does not wait, since the source may be stuck. */
  close(): void {
    this.#pieces.return?.().catch(() => {});
  }

  async #record(): Promise<void> {
    const { value } = await this.#pieces.next();
    this.#recorded.push(value ? Buffer.from(value) : null);
    this.#recording = undefined;
  }
}
