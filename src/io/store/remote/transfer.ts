import type { ByteRange } from '../store.js';
import type { Attempt } from './attempt.js';
import { badReply } from './failure.js';
import {
  checkLength,
  checkVersion,
  extentOf,
  isTranscoded,
  isWhole,
  type Reply,
  type Validators,
  type Version,
} from './replies.js';
import type { Exchange } from './request.js';

/** One object on a server. */
export interface Resource {
  /** Its URL, without secrets. */
  readonly name: string;
  /** Runs an exchange until it succeeds, or is given up. */
  request<Result>(exchange: Exchange<Result>): Promise<Result>;
  /**
   * Sends one GET, with `range` as its header, for the version that `pin` names if there is one. With `asStored`, it
   * asks a store not to decompress the object.
   */
  get(attempt: Attempt, range: string | undefined, pin?: Validators, asStored?: boolean): Promise<Reply>;
}

/** Takes the bytes that belong at a position in the object. */
export type ByteReceiver = (bytes: Uint8Array, position: number) => Promise<void> | void;

/** A range of one version of an object on its way to a receiver. Each attempt goes on where the last one broke off. */
export class Transfer {
  readonly #resource: Resource;
  readonly #version: Version;
  readonly #receive: ByteReceiver;
  readonly #end: number;
  #position: number;
  #asStored = false;

  constructor(resource: Resource, version: Version, { start, end }: ByteRange, receive: ByteReceiver) {
    this.#resource = resource;
    this.#version = version;
    this.#receive = receive;
    this.#position = start;
    this.#end = end;
  }

  /** Fetches what is missing. Gives false if the server sends the whole object, and `takesWhole` declines it. */
  async resume(attempt: Attempt, takesWhole = () => true): Promise<boolean> {
    // A server may send less than it was asked for.
    while (this.#position < this.#end) {
      const range = `bytes=${this.#position}-${this.#end - 1}`;
      const reply = await this.#resource.get(attempt, range, this.#version, this.#asStored);
      if (!this.#asStored && isTranscoded(reply, this.#version)) {
        reply.body.destroy();
        this.#asStored = true;
      } else if (!(await this.take(attempt, reply, takesWhole))) return false;
    }
    return true;
  }

  /** Checks a reply and drains it at once, so that back-pressure never parks a socket. */
  async take(attempt: Attempt, reply: Reply, takesWhole = () => true): Promise<boolean> {
    const [start, end] = [this.#position, this.#end];
    try {
      const extent = extentOf(reply, this.#version.size);
      checkVersion(this.#resource.name, this.#version, reply, extent);
      if (isWhole(reply)) {
        if (!takesWhole()) return false;
      } else if (extent.start !== start || extent.end > end || (extent.end <= start && start < end)) {
        throw badReply(`sent bytes ${extent.start} to ${extent.end} when asked for ${start} to ${end}`);
      }

      let position = extent.start;
      for await (const chunk of reply.body as AsyncIterable<Uint8Array>) {
        attempt.received(chunk.length);
        const [from, to] = [Math.max(position, start), Math.min(position + chunk.length, end)];
        if (from < to) {
          await this.#receive(chunk.subarray(from - position, to - position), from);
          this.#position = to;
          attempt.advanced = true;
        }
        position += chunk.length;
        if (position >= end && end < extent.end) return true; // The rest of a whole object is not worth a socket.
        if (position > extent.end) break;
      }
      if (position !== extent.end) {
        // Unlike a body that broke off, one that contradicts its headers is no good in any part.
        this.#position = start;
        attempt.advanced = false;
      }
      checkLength(extent, position - extent.start);
      return true;
    } finally {
      reply.body.destroy(); // Frees the socket if bytes are left, and leaves it in the pool if none are.
    }
  }
}
