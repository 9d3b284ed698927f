import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { Connection } from '@temporalio/client';

/** The `temporal` program was not found. */
export class MissingProgram extends Error {
  constructor(program: string) {
    super(
      `This needs Temporal's command-line program, and "${program}" was not found. Install it with ` +
        '"brew install temporal" or "micromamba install -c conda-forge temporalio-cli", or from ' +
        'https://docs.temporal.io/cli. If it is not on your PATH, set TEMPORAL_CLI to its path.',
    );
  }
}

/** Temporal's development server on 127.0.0.1, for examples, tests and benchmarks. */
export class TemporalServer {
  readonly address: string;
  readonly #flags: readonly string[];
  #child: ChildProcess | undefined;

  private constructor(port: number, database: string | undefined) {
    this.address = `127.0.0.1:${port}`;
    this.#flags = [
      ...['--headless', '--ip', '127.0.0.1', '--port', String(port), '--log-level', 'error'],
      ...['--disable-config-file', '--disable-config-env'],
      ...['--dynamic-config-value', 'frontend.enableServerVersionCheck=false'],
      ...(database ? ['--db-filename', database] : []),
    ];
  }

  /** Starts a server on a free port. Without the path of a `database`, it keeps all in memory. */
  static async start(database?: string): Promise<TemporalServer> {
    const probe = createServer().listen(0, '127.0.0.1');
    await once(probe, 'listening');
    const server = new TemporalServer((probe.address() as AddressInfo).port, database);
    await once(probe.close(), 'close');
    await server.restart();
    return server;
  }

  /** Kills the server if it runs, and starts it again at the same address. */
  async restart(): Promise<void> {
    await this.close();
    const program = process.env.TEMPORAL_CLI ?? 'temporal';
    const env = { ...process.env, TEMPORAL_VERSION_CHECK_DISABLED: '1' };
    const child = spawn(program, ['server', 'start-dev', ...this.#flags], { env, stdio: 'ignore' });
    await once(child, 'spawn').catch((error) => {
      throw error.code === 'ENOENT' ? new MissingProgram(program) : error;
    });
    this.#child = child;
    while (!(await this.#isReady())) {
      if (child.exitCode !== null) throw new Error(`Temporal's server ended with the code ${child.exitCode}.`);
      await delay(100);
    }
  }

  async close(): Promise<void> {
    if (this.#child?.kill('SIGKILL')) await once(this.#child, 'exit');
    this.#child = undefined;
  }

  async #isReady(): Promise<boolean> {
    const connection = Connection.lazy({ address: this.address, interceptors: [] });
    const asking = connection.workflowService.describeNamespace({ namespace: 'default' });
    return asking
      .then(
        () => true,
        () => false,
      )
      .finally(() => connection.close());
  }
}
