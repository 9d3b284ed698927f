import { type LoopbackOptions, LoopbackS3 } from '../../examples/support/loopback-s3.js';

interface Contents extends LoopbackOptions {
  readonly bucket: string;
  /** Paths by key. */
  readonly files: Readonly<Record<string, string>>;
}

/** Serves files until the process is stopped, and gives the config for a client. */
export async function serve({ bucket, files, ...options }: Contents) {
  const server = await LoopbackS3.start(options);
  for (const [key, path] of Object.entries(files)) server.putFile(bucket, key, path);
  return server.clientConfig;
}
