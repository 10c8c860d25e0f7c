// What the packages hold, and what installing them fetches. It needs npm and Python.

import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";

const folder = process.env.FILECELL_PACKAGES;
const packages = readdirSync(folder).map((name) => join(folder, name));
const NOTICES = "THIRD-PARTY-NOTICES.txt";

function fileIn(archive, name) {
  const print = `import sys, tarfile, zipfile
path, name = sys.argv[1:]
is_wheel = path.endswith(".whl")
archive = zipfile.ZipFile(path) if is_wheel else tarfile.open(path)
names = archive.namelist() if is_wheel else archive.getnames()
found = min((each for each in names if each.endswith(name)), key=len)
sys.stdout.buffer.write(archive.read(found) if is_wheel else archive.extractfile(found).read())`;
  return execFileSync("python3", ["-c", print, archive, name], { maxBuffer: 1 << 24 }).toString();
}

test("each package carries the third parties' notices", () => {
  assert.equal(packages.length, 5);
  for (const archive of packages) {
    const notices = fileIn(archive, NOTICES);
    for (const words of ["wasmtime v", "LICENSE_FOXIT", "Adobe", "Independent JPEG", "MPL-2.0"]) {
      assert.ok(notices.includes(words), `${archive} lacks ${words}`);
    }
  }
});

test("the addon for Linux says that it needs glibc", { skip: process.platform !== "linux" }, () => {
  const addon = packages.find((path) => path.includes("filecell-linux-"));
  assert.deepEqual(JSON.parse(fileIn(addon, "package.json")).libc, ["glibc"]);
});

test("installing a tarball asks a registry for no package of ours", async (t) => {
  const asked = [];
  const registry = createServer((request, response) => {
    asked.push(request.url);
    response.writeHead(404).end("{}");
  }).listen(0, "127.0.0.1");
  t.after(() => registry.close());
  await once(registry, "listening");
  for (const tarball of packages.filter((path) => path.endsWith(".tgz"))) {
    const cwd = mkdtempSync(join(tmpdir(), "filecell-"));
    t.after(() => rmSync(cwd, { recursive: true }));
    const flags = [`--registry=http://127.0.0.1:${registry.address().port}`, "--noproxy=127.0.0.1"];
    flags.push("--prefix=.", "--cache=cache", "--no-audit", "--no-fund", "--no-update-notifier");
    await promisify(execFile)("npm", ["install", tarball, ...flags], { cwd });
  }
  assert.deepEqual(
    asked.filter((url) => url.includes("filecell")),
    [],
  );
});
