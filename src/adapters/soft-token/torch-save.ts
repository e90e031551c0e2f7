import { strToU8, zipSync } from "fflate";
import type { Vector } from "../../core/ports/embedder.js";

/** Opcodes of Python's pickle protocol 2. */
const PROTOCOL_2 = "\x80\x02";
const MARK = "(";
const TUPLE = "t";
const FALSE = "\x89";
const CALL = "R";
const PERSISTENT_ID = "Q";
const STOP = ".";

/** What `torch.save` writes for a float32 tensor with this one row. */
export function torchSave(row: Vector): Buffer {
  const numbers = Buffer.alloc(row.byteLength);
  for (const [at, value] of row.entries()) numbers.writeFloatLE(value, at * row.BYTES_PER_ELEMENT);
  const entries = {
    "archive/data.pkl": Buffer.from(pickledTensor(row.length), "latin1"),
    "archive/byteorder": strToU8("little"),
    "archive/data/0": numbers,
    "archive/version": strToU8("3\n"),
  };
  return Buffer.from(zipSync(entries, { level: 0 }));
}

/** One character for each byte. It names only what `torch.load` allows with `weights_only`. */
function pickledTensor(width: number): string {
  const storage = tuple(text("storage"), named("torch", "FloatStorage"), text("0"), text("cpu"), int(width));
  const [offset, shape, strides] = [int(0), tuple(int(1), int(width)), tuple(int(width), int(1))];
  const [needsGradient, hooks] = [FALSE, call(named("collections", "OrderedDict"))];
  const rebuild = named("torch._utils", "_rebuild_tensor_v2");
  return PROTOCOL_2 + call(rebuild, storage + PERSISTENT_ID, offset, shape, strides, needsGradient, hooks) + STOP;
}

function call(callee: string, ...values: string[]): string {
  return callee + tuple(...values) + CALL;
}

function tuple(...values: string[]): string {
  return MARK + values.join("") + TUPLE;
}

function named(module: string, name: string): string {
  return `c${module}\n${name}\n`;
}

function text(ascii: string): string {
  return `X${fourBytes(ascii.length)}${ascii}`;
}

function int(value: number): string {
  return `J${fourBytes(value)}`;
}

function fourBytes(value: number): string {
  const bytes = Buffer.alloc(4);
  bytes.writeInt32LE(value);
  return bytes.toString("latin1");
}
