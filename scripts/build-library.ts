// Bundles the library's own modules. Node takes longer to load some hundreds of small files than Spillway takes to run a
// small job.
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import { build, type Plugin } from 'esbuild';

/** Every run loads these, and finding each as a package takes Node longer than parsing it. The others stay out. */
const BUNDLED = ['fzstd', 'lz4js', 'p-limit'];

const { dependencies, peerDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

/**
 * esbuild makes a file for each set of entry points that share code, and Node is slow to link many. So each module that
 * is imported on demand depends on the whole main entry point, whose code then stays in one file.
 */
const keepMainWhole: Plugin = {
  name: 'keep the main entry point whole',
  setup(bundler) {
    const namespace = 'on-demand';
    bundler.onResolve({ filter: /^\./ }, ({ kind, path, resolveDir }) =>
      kind === 'dynamic-import' ? { path: relative('.', resolve(resolveDir, path)), namespace } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace }, ({ path }) => ({
      contents: `import './src/index.ts'; export * from ${JSON.stringify(`./${path}`)};`,
      resolveDir: '.',
    }));
  },
};

rmSync('dist', { recursive: true, force: true });
const common = {
  bundle: true,
  external: Object.keys({ ...dependencies, ...peerDependencies }).filter((name) => !BUNDLED.includes(name)),
  platform: 'node',
  target: 'node20',
  format: 'esm',
} as const;
// Temporal bundles the workflow again for its sandbox, so that shares no file with the rest.
await build({ ...common, entryPoints: ['src/temporal/workflow.ts'], outdir: 'dist/temporal' });
const { outputFiles, metafile } = await build({
  ...common,
  entryPoints: [
    'src/index.ts',
    'src/pipeline/transforms/ops.ts',
    'src/cli/main.ts',
    'src/cluster/index.ts',
    'src/temporal/index.ts',
  ],
  outdir: 'dist',
  splitting: true,
  ignoreAnnotations: true,
  plugins: [keepMainWhole],
  write: false,
  metafile: true,
});
for (const { path, text } of outputFiles) {
  mkdirSync(dirname(path), { recursive: true });
  // esbuild leaves comments and regular expressions as they are, and one wide character makes a whole file slower to parse.
  writeFileSync(
    path,
    text.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`),
  );
}
chmodSync('dist/cli/main.js', 0o755);

/** What a bundled package says of its licence. */
function noticeOf(folder: string): string {
  const { name, license } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
  const files = readdirSync(folder).filter((file) => /^licen[cs]e/i.test(file));
  return [`${name} (${license})`, ...files.map((file) => readFileSync(`${folder}/${file}`, 'utf8'))].join('\n\n');
}

const folders = Object.keys(metafile.inputs).flatMap(
  (path) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
);
writeFileSync('dist/BUNDLED-LICENSES.txt', [...new Set(folders)].map(noticeOf).join('\n\n'));
