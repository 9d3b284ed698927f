import type { RequestFailure } from '../../store/remote/failure.js';

/** These failures come before a connection exists, so the server has seen nothing. */
const NOT_CONNECTED = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT|\w*CERT\w*)$/;

/** What is known of a request that must not take effect twice, over all the attempts at it. */
export class CatalogChange {
  /** Whether the last attempt was sent, and nothing since has said that it may be sent again. */
  #isUnresolved = false;
  #wasUnavailable = false;

  get isRepeatable(): boolean {
    return !this.#isUnresolved;
  }

  /** Whether any attempt may have taken effect. */
  get mayBeApplied(): boolean {
    return this.#isUnresolved || this.#wasUnavailable;
  }

  sent(): void {
    this.#isUnresolved = true;
  }

  answered({ status, headers }: Response): void {
    // The specification allows another attempt after this reply, but says that the first may have been processed in
    // part. A later conflict could therefore be with the request itself.
    const isUnavailable = status === 503 && headers.has('retry-after');
    // A proxy may send 408 or 499 after it has passed the request on.
    const isRefused = status >= 400 && status < 499 && status !== 408;
    this.#wasUnavailable ||= isUnavailable;
    this.#isUnresolved = !(isUnavailable || isRefused || status === 307 || status === 308);
  }

  failed({ name }: RequestFailure): void {
    if (NOT_CONNECTED.test(name)) this.#isUnresolved = false;
  }
}
