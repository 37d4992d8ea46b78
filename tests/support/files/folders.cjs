// Several files side by side, on disk or on a server.
const { mkdirSync, symlinkSync, writeFileSync } = require('node:fs');
const { dirname, join } = require('node:path');

/** Files are given as bytes, and links as their targets. Returns the folder. */
function fillFolder(folder, files) {
  for (const [name, contents] of Object.entries(files)) {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    if (typeof contents === 'string') symlinkSync(contents, path);
    else writeFileSync(path, contents);
  }
  return folder;
}

/** Serves the files under /repo/, where `url` is the first. `change(name, earlierRequests)` adds to the plan of a response. */
async function serveFiles(serve, files, change = () => ({})) {
  const names = [];
  const server = await serve(({ url }) => {
    const name = decodeURIComponent(url.replace(/^\/repo\/|\?.*/g, ''));
    const plan = change(name, names.filter((each) => each === name).length);
    names.push(name);
    return { body: files[name], status: files[name] ? undefined : 404, etag: '"1"', ...plan };
  });
  return { ...server, names, url: `${server.origin}/repo/${encodeURIComponent(Object.keys(files)[0])}` };
}

module.exports = { fillFolder, serveFiles };
