import { type LoopbackOptions, LoopbackS3 } from '../../examples/support/loopback-s3.js';

interface Contents extends LoopbackOptions {
  readonly bucket: string;
  /** Paths by key. */
  readonly files: Readonly<Record<string, string>>;
}

async function start({ bucket, files, ...options }: Contents): Promise<LoopbackS3> {
  const server = await LoopbackS3.start(options);
  for (const [key, path] of Object.entries(files)) server.putFile(bucket, key, path);
  return server;
}

/** Serves files until the process is stopped, and gives the config for a client. */
export async function serve(contents: Contents) {
  return (await start(contents)).clientConfig;
}

let watched: LoopbackS3 | undefined;

/** Like `serve`. Each further call gives the requests that have come since the one before. */
export async function serveAndWatch(contents: Contents) {
  watched ??= await start(contents);
  const requests = watched.requests.map(({ operation, key, range }) => ({ operation, key, range }));
  watched.reset();
  return { s3: watched.clientConfig, requests };
}
