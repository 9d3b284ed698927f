import type { KeyObject } from 'node:crypto';
import { unlessAborted } from '../../../streams/abortable.js';
import { checkKey, type Decryption, type KeyFinder } from './options.js';

/** What a file says of one of its keys. */
export interface KeyReference {
  /** The path of the leaf that the key is for. The footer's key has none. */
  readonly path?: readonly string[];
  readonly metadata: Buffer | undefined;
}

/** One call of `keyFor`. */
interface KeyRequest {
  readonly settled: Promise<void>;
  key?: KeyObject;
}

/** The calls so far, by the run's signal, the function and the metadata. All scans of a run share them. */
const requestsOfRuns = new WeakMap<AbortSignal, Map<KeyFinder | undefined, Map<string, KeyRequest>>>();

const idOf = ({ metadata }: KeyReference): string => metadata?.toString('latin1') ?? '';

/** The keys of one scan: those that were given, and those that `keyFor` has found in this run. */
export class Keyring {
  readonly decryption: Decryption;
  readonly #signal: AbortSignal;
  readonly #requests: Map<string, KeyRequest>;

  /** `signal` is the run's own. */
  constructor(decryption: Decryption, signal: AbortSignal) {
    const ofRun = requestsOfRuns.get(signal) ?? new Map<KeyFinder | undefined, Map<string, KeyRequest>>();
    this.decryption = decryption;
    this.#signal = signal;
    this.#requests = ofRun.get(decryption.keyFinder()) ?? new Map();
    requestsOfRuns.set(signal, ofRun.set(decryption.keyFinder(), this.#requests));
  }

  get hasKeyFor(): boolean {
    return this.decryption.keyFinder() !== undefined;
  }

  /** The key, if it was given or has been loaded. */
  get(reference: KeyReference): KeyObject | undefined {
    const { path } = reference;
    const given = path ? this.decryption.columnKey(path) : this.decryption.footerKey;
    return given ?? this.#requests.get(idOf(reference))?.key;
  }

  /** Asks `keyFor` for a key that is not known. What that throws passes through unchanged. */
  load(reference: KeyReference): Promise<void> | undefined {
    const keyFor = this.decryption.keyFinder();
    if (!keyFor || this.get(reference)) return undefined;
    const id = idOf(reference);
    const known = this.#requests.get(id);
    if (known) return known.settled;
    // The metadata is a view of the heap, so the caller gets a copy.
    const found = Promise.resolve(new Uint8Array(reference.metadata ?? [])).then(keyFor);
    const request: KeyRequest = {
      settled: unlessAborted(found, this.#signal).then((key) => {
        if (key !== undefined && key !== null) request.key = checkKey('The result of decryption.keyFor', key);
      }),
    };
    this.#requests.set(id, request);
    return request.settled;
  }
}
