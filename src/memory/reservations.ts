import { Account } from './account.js';

/** The accounts of one run's steps. While the run waits, what they have reserved and not used is left to other runs. */
export class Reservations {
  readonly #run: Account;
  readonly #accounts: Account[] = [];
  readonly #suspended = new Map<Account, number>();

  constructor(run: Account) {
    this.#run = run;
  }

  open(): Account {
    const account = Account.open(this.#run.allocator, Infinity, this.#run);
    this.#accounts.push(account);
    return account;
  }

  /** Returns how many bytes that frees. */
  suspend(): number {
    let freed = 0;
    for (const account of this.#accounts.filter(({ reserved }) => reserved > 0)) {
      freed += Math.max(0, account.reserved - account.used);
      this.#suspended.set(account, account.reserved);
      account.tryReserve(0);
    }
    return freed;
  }

  resume(): void {
    for (const [account, bytes] of this.#suspended) account.tryReserve(bytes);
    this.#suspended.clear();
  }
}
