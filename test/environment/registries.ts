import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { crc32, gzipSync } from "node:zlib";
import { pack } from "tar-stream";
import { serve } from "./rig.js";

async function tarball(files: Record<string, string>) {
  const tar = pack();
  for (const [name, text] of Object.entries(files)) tar.entry({ name, mtime: new Date(0) }, text);
  tar.finalize();
  return gzipSync(await buffer(tar));
}

/** An npm registry where every name but `missing` is a package that exports its name and has an install script. */
export async function npmRegistry(token?: string) {
  const requests: string[] = [];
  const address: string = await serve(async (request, response) => {
    requests.push(request.url ?? "");
    const [, name = "", file] = (request.url ?? "").split("/");
    if (token && request.headers.authorization !== `Bearer ${token}`) return void response.writeHead(401).end("{}");
    if (name === "missing") return void response.writeHead(404).end("{}");
    const manifest = { name, version: "1.0.0", scripts: { postinstall: "echo ran > script-ran" } };
    const archive = await tarball({
      "package/package.json": JSON.stringify(manifest),
      "package/index.js": `module.exports = "${name}";`,
    });
    if (file) return void response.end(archive);
    const integrity = `sha512-${createHash("sha512").update(archive).digest("base64")}`;
    const versions = {
      "1.0.0": { ...manifest, dist: { tarball: `${address}/${name}/-/${name}-1.0.0.tgz`, integrity } },
    };
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ name, "dist-tags": { latest: "1.0.0" }, versions }));
  });
  return { address, requests };
}

/** A zip without compression. */
function zip(files: Record<string, string>) {
  const numbers = (bytes: number, ...values: number[]) =>
    Buffer.concat(values.map((value) => Buffer.from(Uint32Array.of(value).buffer, 0, bytes)));
  let body = Buffer.alloc(0);
  let directory = Buffer.alloc(0);
  for (const [name, text] of Object.entries(files)) {
    const sizes = numbers(4, crc32(text), text.length, text.length);
    const header = Buffer.concat([numbers(2, 20, 0, 0, 0, 33), sizes, numbers(2, name.length, 0)]);
    const place = [numbers(2, 0, 0, 0), numbers(4, 0, body.length), Buffer.from(name)];
    directory = Buffer.concat([directory, Buffer.from("PK\x01\x02\x14\x00"), header, ...place]);
    body = Buffer.concat([body, Buffer.from("PK\x03\x04"), header, Buffer.from(name + text)]);
  }
  const count = Object.keys(files).length;
  const end = [numbers(2, 0, 0, count, count), numbers(4, directory.length, body.length), numbers(2, 0)];
  return Buffer.concat([body, directory, Buffer.from("PK\x05\x06"), ...end]);
}

/** A Python index with a wheel for every name, except `unbuilt`, which has only a source archive. */
export async function pythonIndex(credentials?: string) {
  const requests: string[] = [];
  const address = await serve(async (request, response) => {
    requests.push(request.url ?? "");
    if (credentials && request.headers.authorization !== `Basic ${btoa(credentials)}`) {
      return void response.writeHead(401).end();
    }
    const [, name = "", file] = (request.url ?? "").split("/");
    if (!file) {
      const link = name === "unbuilt" ? "unbuilt-1.0.tar.gz" : `${name}-1.0-py3-none-any.whl`;
      return void response.setHeader("content-type", "text/html").end(`<a href="${link}">${link}</a>`);
    }
    if (name === "unbuilt") return void response.end(await tarball({ "unbuilt-1.0/setup.py": "print('built')" }));
    const info = `${name}-1.0.dist-info`;
    response.end(
      zip({
        [`${name}.py`]: `NAME = "${name}"\n`,
        [`${info}/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: 1.0\n`,
        [`${info}/WHEEL`]: "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        [`${info}/RECORD`]: "",
      }),
    );
  });
  return { address, requests };
}

const WHEELS = join(process.env.FIX_ME_TEST_RUNNERS ?? "/opt/fix-me-runners", "wheels");
export const HAS_WHEELS = `compgen -G "${WHEELS}/tox-*"`;

/** An index of the real packages that .ci/install/wheels.sh downloads. */
export async function wheelIndex() {
  const address = await serve(({ url = "" }, response) => {
    if (url.endsWith(".whl")) return void response.end(readFileSync(join(WHEELS, basename(url))));
    const links = readdirSync(WHEELS).map((name) => `<a href="/${name}">${name}</a>`);
    response.writeHead(200, { "content-type": "text/html" }).end(`<!DOCTYPE html>${links.join("")}`);
  });
  return { PIP_INDEX_URL: `${address}/simple` };
}
