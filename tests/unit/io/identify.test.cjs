// A file that cannot be read is named.
const { zipSync } = require('fflate');
const { load } = require('flattensor');

const { expectRejection, streamOf } = require('../../support/files/files.cjs');

const binary = (text) => Buffer.from(text, 'latin1');
const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');

async function expectNamed(file, message) {
  for (const source of [file, streamOf(file, 7)]) await expectRejection(() => load(source), 'FORMAT', message);
}

/** The starts of what pickle.dumps gives. */
const PICKLES = [
  ['a dict at 0', '(dp0\nVw\np1\nF1.5\ns.'],
  ['a list at 0', '(lp0\nF1.5\na.'],
  ['a tuple at 0', '(F1.5\nI2\ntp0\n.'],
  ['a tuple of lists at 0', '((lp0\nI1\na(lp1\nI2\natp2\n.'],
  ['an array at 0', 'cnumpy._core.multiarray\n_reconstruct\np0\n(cnumpy\nndarray\np1\n'],
  ['a tuple of arrays at 0', '(cnumpy._core.multiarray\n_reconstruct\np0\n(cnumpy\nndarray\np1\n'],
  ['a dict at 1', '}q\0X\x01\0\0\0wq\x01K\x01s.'],
  ['a list at 1', ']q\0K\x01a.'],
  ['a tuple of lists at 1', '(]q\0K\x01a]q\x01K\x02atq\x02.'],
  ['an array at 1', 'cnumpy._core.multiarray\n_reconstruct\nq\0(cnumpy\nndarray\nq\x01'],
  ['a dict at 2', '\x80\x02}q\0X\x01\0\0\0wq\x01K\x01s.'],
  ['a list at 3', '\x80\x03]q\0K\x01a.'],
  ['a list at 4', '\x80\x04\x95\x06\0\0\0\0\0\0\0]\x94K\x01a.'],
  ['a list at 5', '\x80\x05\x95\x06\0\0\0\0\0\0\0]\x94K\x01a.'],
];
test.each(PICKLES)('a pickle of %s', (_, text) => expectNamed(binary(text), 'a Python pickle'));

test.each([
  ['HDF5', '\x89HDF\r\n\x1a\n'],
  ['MATLAB', 'MATLAB 5.0 MAT-file Platform: posix, Created on: Mon'],
  ['MATLAB', 'MATLAB 7.3 MAT-file, Platform: GLNXA64'],
  ['TFLite', '\x1c\0\0\0TFL3\x14\0 \0'],
  ['\\.ort', '\x14\0\0\0ORTM'],
  ['Parquet', 'PAR1\x15\x04\x15'],
  ['Arrow', 'ARROW1\0\0\xff\xff\xff\xff'],
  ['NetCDF', 'CDF\x01'],
  ['PNG', '\x89PNG\r\n\x1a\n\0\0\0\rIHDR'],
  ['JPEG', '\xff\xd8\xff\xe0\0\x10JFIF'],
  ['GIF', 'GIF89a\x01\0\x01\0'],
  ['WebP', 'RIFF\x24\0\0\0WEBPVP8 '],
  ['BMP', 'BM\x3a\0\0\0\0\0\0\0\x36'],
  ['TIFF', 'II*\0\x08'],
  ['TIFF', 'MM\0*\0\0\0\x08'],
  ['AVIF', '\0\0\0\x20ftypavif'],
  ['tar', `${'model.npy'.padEnd(257, '\0')}ustar\x0000`],
  ['bzip2', 'BZh91AY&SY'],
  ['xz', '\xfd7zXZ\0'],
  ['Zstandard', '\x28\xb5\x2f\xfd'],
  ['7z', "7z\xbc\xaf'\x1c"],
])('%s', (name, start) => expectNamed(binary(start.padEnd(600, '\0')), new RegExp(`: it is .*${name}`)));

const wide = (cell) => Array.from({ length: 200 }, (_, index) => cell(index));

describe.each([
  ['pandas', ',a,b\n0,1.5,x\n1,,"y, z"\n'],
  ['Excel', 'Größe;Preis\r\n1,5;2\r\n3;4,25\r\n'],
  ['Excel, with tabs', 'a\tb\r\n1\t2\r\n'],
  ['R', '"","a","b"\n"1",1.5,"x"\n'],
  ['np.savetxt', '1.500000000000000000e+00,-2.000000000000000000e+00\n'.repeat(20)],
  ['np.savetxt, with spaces', '1.500000000000000000e+00 -2.000000000000000000e+00\n'.repeat(20)],
  ['one column', '1.5\n-2\n3\n'],
  ['a long header', `${wide((index) => `pixel${index}`).join()}\n${wide(() => 0).join()}\n`],
  ['long rows', `id,name,text\n${`1,Ann,"${'so, '.repeat(30)}"\n`.repeat(9)}`],
  ['a cut in a quoted cell', `id,name,text\n1,Ann,"${'so, '.repeat(300)}"\n`],
])('CSV from %s', (_, text) => {
  test('is named in UTF-8, with a mark, and in UTF-16', async () => {
    for (const file of [Buffer.from(text), Buffer.from(`\ufeff${text}`), utf16(text), utf16(text).swap16()])
      await expectNamed(file, 'it is CSV text');
  });
});

test.each([
  'Sorry, this file has moved.',
  'Access denied, please log in.\n',
  'Dear user,\nthe file is gone.\nWe are sorry, truly, we are.\n',
  'Sorry, the file is gone.\nPlease, try again later.\n',
  'It was late, and dark, and cold, '.repeat(30),
  '404: Not Found',
  '404\n',
  '404\r\n',
  '(c) The authors\nAll rights reserved\n',
  'Accès refusé',
])('%j is text', (text) => expectNamed(Buffer.from(text), 'it is text, "'));

test.each([
  ['model/archive_format', 'torch.export'],
  ['model.weights.h5', 'a Keras model'],
  ['xl/workbook.xml', 'an Excel workbook'],
])('a zip archive with %s', (name, what) =>
  expectRejection(() => load(zipSync({ other: binary('x'), [name]: binary('x') })), 'FORMAT', what),
);

test('any other file is shown by its first bytes', () =>
  expectNamed(binary('\xca\xfe\xba\xbe\0\0\0\x41\xff'), /none of the formats .*torch, idx.*ca fe ba be 00 00 00 41$/));
