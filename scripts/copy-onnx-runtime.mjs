// onnxruntime-web is 145 MB of builds for browsers and GPUs. The package ships only the one that runs on Node's CPU.
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";

const from = new URL("../node_modules/onnxruntime-web/dist/", import.meta.url);
const to = new URL("../dist/onnx/", import.meta.url);

mkdirSync(to, { recursive: true });
for (const name of ["ort.node.min.mjs", "ort-wasm-simd-threaded.mjs"])
  copyFileSync(new URL(name, from), new URL(name, to));
writeFileSync(new URL("runtime.wasm.gz", to), gzipSync(readFileSync(new URL("ort-wasm-simd-threaded.wasm", from))));
