import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, sep } from 'node:path';

const SOURCES = 'src/kernels/assembly';

const OUTPUT = 'src/kernels/module.generated.ts';

const FLAGS = [
  ...[
    '-O3',
    '--noAssert',
    '--enable',
    'simd,threads',
    '--runtime',
    'stub',
    '--use',
    'abort=',
    '--disableWarning',
    '201',
  ],
  ...['--importMemory', '--sharedMemory', '--noExportMemory', '--initialMemory', '4', '--maximumMemory', '65536'],
];

/** `@inline` on a function is not TypeScript, so the sources say it with a folder or a comment that tools can parse. */
function readSource(name: string, folder: string): string | null {
  if (!name.startsWith('src/kernels/')) return null;
  const source = readFileSync(join(folder, name), 'utf8');
  return name.includes('/inline/')
    ? source.replace(/^(export )?function /gm, '@inline $&')
    : source.replace(/^\/\/ @inline$/gm, '@inline');
}

/** The TypeScript declarations of a file's kernels, with their doc comments. */
function declarations(source: string): string[] {
  const kernels = source.matchAll(/(\/\*\*(?:(?!\*\/)[\s\S])*\*\/\n)?export function (\w+)\(([^)]*)\): (\w+)/g);
  return [...kernels].map(([, comment = '', name, parameters = '', result]) => {
    const typed = parameters.replace(/: (\w+)/g, (_, type) => (type === 'bool' ? ': boolean' : ': number'));
    return `${comment}${name}(${typed}): ${result === 'void' ? 'void' : 'number'};`;
  });
}

function sourceFiles(): string[] {
  return readdirSync(SOURCES, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.ts'))
    .map((name) => `${SOURCES}/${name.replaceAll(sep, '/')}`)
    .sort();
}

/** Changes whenever the output would. */
function fingerprint(): string {
  const inputs = [
    ...sourceFiles(),
    ...readdirSync('src/kernels').flatMap((name) => (name.endsWith('codes.ts') ? [`src/kernels/${name}`] : [])),
    'src/kernels/heap-layout.ts',
    'scripts/build-kernels.ts',
    'package-lock.json',
  ];
  return `// ${inputs.reduce((hash, path) => hash.update(readFileSync(path)), createHash('sha256')).digest('hex')}\n`;
}

/** Compiles the kernels into one WebAssembly module, and embeds it, with its signatures, in a TypeScript file. */
export async function buildKernels(): Promise<void> {
  const stamp = fingerprint();
  if (existsSync(OUTPUT) && readFileSync(OUTPUT, 'utf8').startsWith(stamp)) return;
  const { default: asc } = await import('assemblyscript/asc');
  const entries = sourceFiles().filter((path) => !path.startsWith(`${SOURCES}/shared/`));
  let binary: Uint8Array = new Uint8Array();
  const { error, stderr } = await asc.main([...entries, ...FLAGS, '--debug', '--outFile', 'kernels.wasm'], {
    readFile: readSource,
    writeFile: (_, contents) => {
      if (typeof contents !== 'string') binary = contents;
    },
  });
  if (error) throw new Error(`The kernels do not compile:\n${stderr}`);
  const signatures = entries.flatMap((entry) => declarations(readFileSync(entry, 'utf8')));
  // The compiler lets one export silently take the place of another.
  const names = signatures.map((signature) => /(\w+)\([^)]*\): \w+;$/.exec(signature)![1]);
  const twice = names.find((name, index) => names.indexOf(name) !== index);
  if (twice) throw new Error(`Two kernels are named ${twice}.`);
  writeFileSync(
    OUTPUT,
    `${stamp}export interface Kernels {\n${signatures.join('\n')}\n}\n` +
      `export const MODULE_BASE64: string = '${Buffer.from(binary).toString('base64')}';\n`,
  );
}
