import { z } from "zod";
import type { Folder } from "../folder.js";

const texts = z.array(z.unknown()).transform((items) => items.filter((item) => typeof item === "string"));
const table = z.record(z.string(), z.unknown());

const pyprojectSchema = z.object({
  "build-system": z.object({ requires: texts.default([]) }).optional(),
  project: z
    .object({
      "requires-python": z.string().optional(),
      dependencies: texts.default([]),
      "optional-dependencies": z.record(z.string(), texts).default({}),
    })
    .optional(),
  "dependency-groups": z
    .record(z.string(), z.array(z.union([z.string(), z.object({ "include-group": z.string() })])))
    .default({}),
  tool: z
    .looseObject({
      poetry: z
        .object({
          dependencies: table.default({}),
          "dev-dependencies": table.default({}),
          group: table.default({}),
          extras: table.default({}),
        })
        .optional(),
      uv: z
        .object({
          "dev-dependencies": texts.default([]),
          sources: table.optional(),
          workspace: z.object({ members: texts.default([]) }).optional(),
        })
        .optional(),
    })
    .prefault({}),
});

/** The files in which a Python project describes itself. Each is empty where the project has none. */
export interface PythonProject {
  pyproject: z.infer<typeof pyprojectSchema>;
  setupPy: string;
  setupCfg: string;
  tox: string;
  /** pyproject.toml, setup.py and setup.cfg as one text, for what any of them may say. */
  metadata: string;
}

export async function readProject(folder: Folder): Promise<PythonProject> {
  const setupPy = await folder.text("setup.py");
  const setupCfg = await folder.text("setup.cfg");
  return {
    pyproject: await folder.parse("pyproject.toml", "toml", pyprojectSchema),
    setupPy,
    setupCfg,
    tox: await folder.text("tox.ini"),
    metadata: [await folder.text("pyproject.toml"), setupPy, setupCfg].join("\n"),
  };
}

export function iniSection(text: string, name: string): string {
  return text.split(/^(?=\[)/m).find((section) => section.startsWith(`[${name}]`)) ?? "";
}

/** The lines of a value, which Python's INI files continue by indenting. */
export function iniLines(section: string, key: string): string[] {
  const value = section.match(new RegExp(`^${key} *[=:](.*(?:\\n(?:[ \\t#].*)?$)*)`, "m"))?.[1] ?? "";
  return value
    .split("\n")
    .map((line) => line.replace(/(^|\s)#.*/, "").trim())
    .filter(Boolean);
}
