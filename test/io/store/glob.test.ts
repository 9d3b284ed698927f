import { describe, expect, it } from 'vitest';
import { matching } from '../../../src/io/store/selection.js';
import { sequence } from '../../support/numbered-files.js';
import { failure } from './store-fixtures.js';

const matches = (glob: string, path: string): boolean => matching(glob).includes(path.split('/'));

describe('a glob', () => {
  it.each<[string, string[], string[]]>([
    ['*a*b', ['ab', 'xaab'], ['aba', 'a/b']],
    ['a/**/b', ['a/b', 'a/x/y/b'], ['a/xb', 'a/_x/b']],
    ['**.csv', ['a.csv', 'x/a.csv'], ['x/.csv']],
    ['**.csv.gz', ['a.csv.gz', 'x/y/a.csv.gz'], ['x/a.csv']],
    ['**{.csv,.tsv}', ['a.csv', 'x/y/a.tsv'], ['x/a.txt']],
    ['a[[:punct:]][[:blank:]][[:graph:]]', ['a- b', 'a~\t!'], ['ab b', 'a-  ']],
    ['a**b', ['axb'], ['a/b']],
    ['{a,b{c,d/e}}x', ['ax', 'bcx', 'bd/ex'], ['bx']],
    ['{**/a,b}', ['x/y/a', 'a', 'b'], ['x/b']],
    ['a{,b}', ['a', 'ab'], ['abb']],
    ['m={01..12}', ['m=01', 'm=09', 'm=12'], ['m=1', 'm=00', 'm=13']],
    ['{8..1000000000000}{a..c}', ['8a', '123456789c'], ['7a', '08a', '8d']],
    ['?[!a-c][[:digit:]x]', ['😀😀1', 'adx'], ['aa1', 'a/1']],
    ['[]a-]', [']', '-'], ['b']],
    ['d[1]/*', ['d1/a', 'd[1]/a'], ['d2/a']],
    ['{a}[b*{c,d', ['{a}[bx{c,d'], ['a[bxc']],
    ['\\*(a|b)+?', ['*(a|b)+x'], ['x(a|b)+x', '*ax']],
    ['{_2026,a}.csv', ['_2026.csv', 'a.csv'], []],
    ['_*', ['_a'], ['_$folder$']],
    ['[_a]b', ['_b'], []],
    ['*/_staging/*', ['a/_staging/b'], ['a/_staging/_b']],
    ['{*_a,?b,[A-z]c,*/d}', ['_k=1/d'], ['_a', '_b', '_c', '.x/d']],
  ])('%s matches %j and not %j', (glob, paths, others) => {
    expect([...paths, ...others].filter((path) => matches(glob, path))).toEqual(paths);
    for (const names of paths.map((path) => path.split('/'))) {
      for (const depth of sequence(names.length - 1, 1))
        expect(matching(glob).enters(names.slice(0, depth))).toBe(true);
    }
  });

  it.each([
    ['*', 'a'],
    ['a*/b', 'b'],
    ['{a/b,c}/*', 'a/c'],
    ['**', '_temporary'],
  ])('%s does not enter %s', (glob, folder) => {
    expect(matching(glob).enters(folder.split('/'))).toBe(false);
  });

  it.each(['*a', '{a,aa}', '{*,?}', '{,a}'])('of %s many times over does not backtrack', (part) => {
    expect(matches(`${part.repeat(200)}b`, 'a'.repeat(200))).toBe(false);
    expect(matches(`${part.repeat(200)}b`, `${'a'.repeat(200)}b`)).toBe(true);
  });

  it.each([
    ['long', `*${'a'.repeat(70_000)}`],
    ['wildcards', '*a'.repeat(5000)],
    ['nests', '{a,'.repeat(200)],
  ])('is refused past the limit named by "%s"', (word, glob) => {
    expect(() => matching(glob)).toThrow(expect.objectContaining(failure('LIMIT_EXCEEDED', word)));
  });
});
