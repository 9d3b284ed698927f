// Checks the package as its users get it: installed outside the checkout, from a tarball and from a git URL.
// The arguments are further Node programs to run it with. It needs git and the npm registry.
import { doesNotMatch, match, ok, rejects, strictEqual } from 'node:assert';
import { execFile } from 'node:child_process';
import { cp, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { LoopbackS3 } from '../examples/support/loopback-s3.js';
import { longChains } from './long-chains.js';

/** The S3 SDK is CommonJS and requires Node's own modules, which an ES bundle cannot do unaided. */
const REQUIRE_BANNER = "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);";

/** The oldest TypeScript that the declarations are for. */
const OLDEST_TYPESCRIPT = 'typescript@5.9';

const root = process.cwd();
const nodes = [process.execPath, ...process.argv.slice(2).map((path) => resolve(path))];
const { name, version, devDependencies } = JSON.parse(await readFile('package.json', 'utf8'));
const scratch = await mkdtemp(join(tmpdir(), 'spillway-package-'));
const s3 = await LoopbackS3.start();

async function run(cwd: string, program: string, ...args: string[]): Promise<string> {
  const { region, credentials } = s3.clientConfig;
  const env = {
    ...process.env,
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_PROFILE: undefined,
    AWS_SESSION_TOKEN: undefined,
    AWS_REGION: region,
    AWS_ACCESS_KEY_ID: credentials.accessKeyId,
    AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
  };
  return (await promisify(execFile)(program, args, { cwd, env })).stdout;
}

/** Reports a check, and lets the others go on if it fails. */
async function check(title: string, action: () => Promise<unknown>): Promise<void> {
  try {
    await action();
    console.log(`ok      ${title}`);
  } catch (error) {
    const { message, stdout = '' } = error as Error & { stdout?: string };
    console.error(`FAILED  ${title}\n${message}\n${stdout}`);
    process.exitCode = 1;
  }
}

/** Makes a project that depends on the package. */
async function install(folder: string, ...specifiers: string[]): Promise<string> {
  const project = join(scratch, folder);
  await cp('test/package', project, { recursive: true });
  await writeFile(join(project, 'package.json'), '{ "private": true }');
  const nodeTypes = `@types/node@${devDependencies['@types/node']}`;
  await run(project, 'npm', 'install', '--no-audit', '--no-fund', ...specifiers, nodeTypes);
  return project;
}

async function checkJob(title: string, folder: string, file: string): Promise<void> {
  for (const node of nodes) {
    await check(`${title}, on Node ${(await run(root, node, '--version')).trim()}`, async () =>
      strictEqual(await run(folder, node, file, JSON.stringify(s3.clientConfig)), 'done\n'),
    );
  }
}

async function checkLoading(origin: string, project: string): Promise<void> {
  await checkJob(`import, from ${origin}`, project, 'import.mjs');
  await checkJob(`require, from ${origin}`, project, 'require.cjs');
}

async function checkDeclarations(project: string, compiler: string): Promise<void> {
  const on = `on TypeScript ${(await run(root, compiler, '--version')).replace('Version', '').trim()}`;
  async function compile(files: string[], options: object): Promise<string> {
    const compilerOptions = { module: 'NodeNext', strict: true, skipLibCheck: true, types: ['node'], ...options };
    await writeFile(join(project, 'tsconfig.json'), JSON.stringify({ compilerOptions, files }));
    return run(project, compiler);
  }

  const files = ['types.mts', 'types.cts'];
  for (const file of files) await cp(join(project, 'types.ts'), join(project, file));
  await check(`declarations, without skipLibCheck, ${on}`, () => compile(files, { noEmit: true, skipLibCheck: false }));

  await writeFile(join(project, 'long-chains.ts'), longChains());
  for (const file of ['exports.ts', 'exports-ops.ts', 'long-chains.ts']) {
    await check(`${file} with declaration: true, ${on}`, async () => {
      await compile([file], { declaration: true, emitDeclarationOnly: true, outDir: 'declarations' });
      // The compiler writes `any` for a recursive type that it cannot name.
      doesNotMatch(
        await readFile(join(project, 'declarations', file.replace('.ts', '.d.ts')), 'utf8'),
        /\/\*elided\*\//,
      );
    });
  }

  await check(`errors that name the mistake, ${on}`, async () => {
    const output = await compile(['mistakes.ts'], { noEmit: true }).catch(({ stdout }) => String(stdout));
    const errors = output.split(/^(?=\S)/m);
    const lines = (await readFile(join(project, 'mistakes.ts'), 'utf8')).split('\n');
    for (const [index, line] of lines.entries()) {
      if (index === 0 || !line.startsWith('// ')) continue;
      const error = errors.find((text) => text.startsWith(`mistakes.ts(${index + 2},`));
      ok(error?.includes(line.slice(3)), `Wanted "${line.slice(3)}", but got: ${error}`);
    }
  });
}

/** The command as `npx` finds it, and then under each Node, from CSV through a workbook to S3. */
async function checkCommand(origin: string, project: string): Promise<void> {
  await writeFile(join(project, 'sales.csv'), 'region,unit price\nnorth,1.5\nsüd,2\n');
  await check(`npx spillway, from ${origin}`, async () => {
    const npx = (...words: string[]) => run(project, 'npx', '--no', '--', name, ...words);
    strictEqual(await npx('--version'), `${version}\n`);
    match(await npx('describe', 'sales.csv'), /│ unit price │ float64 .* 1\.75 │/);
    await rejects(npx('head'), { code: 2 });
    await rejects(npx('head', 'missing.csv'), { code: 1, stderr: 'spillway: No file matches "missing.csv".\n' });
  });
  for (const node of nodes) {
    await check(`the command, from ${origin}, on Node ${(await run(root, node, '--version')).trim()}`, async () => {
      const spillway = (...words: string[]) => run(project, node, join('node_modules/.bin', name), ...words);
      const store = ['--endpoint', s3.endpoint];
      await spillway('convert', 'sales.csv', 'sales.xlsx');
      await spillway('convert', 'sales.xlsx', 's3://package/command/sales.parquet', ...store);
      strictEqual(await spillway('count', 's3://package/command/', ...store), '2\n');
      match(await spillway('types', 'sales.csv'), /'unit price': 'float64'/);
    });
  }
}

/** The bundle runs in a folder of its own, with no node_modules above it. */
async function checkBundle(project: string, format: 'cjs' | 'esm'): Promise<void> {
  const folder = join(scratch, `bundle-${format}`);
  const file = format === 'cjs' ? 'index.cjs' : 'index.mjs';
  await build({
    entryPoints: [join(project, 'import.mjs')],
    outfile: join(folder, file),
    bundle: true,
    minify: true,
    platform: 'node',
    format,
    banner: { js: format === 'esm' ? REQUIRE_BANNER : '' },
  });
  await checkJob(`one minified ${format} bundle`, folder, file);
}

/** Commits the working tree to a repository of its own, so that uncommitted changes are checked too. */
async function snapshot(): Promise<string> {
  const repository = join(scratch, 'spillway.git');
  await run(root, 'git', 'init', '--bare', repository);
  const git = (...args: string[]) => run(root, 'git', '--git-dir', repository, '--work-tree', root, ...args);
  await git('add', '--all');
  await git('-c', 'user.name=check', '-c', 'user.email=check@example.invalid', 'commit', '--quiet', '-m', 'Snapshot');
  return `git+${pathToFileURL(repository)}`;
}

try {
  s3.createBucket('package');
  const gitUrl = await snapshot();
  await run(root, 'npm', 'pack', '--pack-destination', scratch);
  const tarball = join(scratch, `${name}-${version}.tgz`);
  await check('publint', () => run(root, 'npx', 'publint', 'run', tarball, '--strict'));

  const project = await install('from-tarball', tarball, OLDEST_TYPESCRIPT);
  for (const folder of [project, root]) await checkDeclarations(project, join(folder, 'node_modules/.bin/tsc'));
  await checkLoading('a tarball', project);
  await check("advice to install Temporal's SDK, which the package comes without", async () => {
    const script = "require('spillway/temporal').temporalCluster({ taskQueue: 'a', version: '1' })";
    await rejects(run(project, process.execPath, '-e', script), { stderr: /Run npm install @temporalio\/client/ });
  });
  await checkCommand('a tarball', project);
  await checkBundle(project, 'cjs');
  await checkBundle(project, 'esm');
  const fromGit = await install('from-git', gitUrl);
  await checkLoading('a git URL', fromGit);
  await checkCommand('a git URL', fromGit);
} finally {
  await s3.close();
  await rm(scratch, { recursive: true });
}
