import { XMLBuilder, XMLParser } from "fast-xml-parser";
import type { Declarations } from "../dependency-tables.js";
import { hasOnly, isTable, type Layout, merge, type Table, valueAt } from "../dependency-tables.js";

const COORDINATES = ["groupId", "artifactId", "version", "type", "classifier", "scope", "optional"];

const MAVEN: Layout = {
  declarations: ["project.dependencies.dependency", "project.dependencyManagement.dependencies.dependency"],
  origins: ["project.repositories", "project.pluginRepositories"],
  isNamed: (_, spec) =>
    hasOnly(spec, [...COORDINATES, "exclusions"]) &&
    COORDINATES.every((key) => /^(\$\{(?!env\.|settings\.)[\w.-]+\}|[\w.+,[\]() -])*$/.test(String(spec[key] ?? ""))),
};

export function pomXml(base: string, candidate: string): Declarations {
  const builder = new XMLBuilder({ ignoreAttributes: false });
  return merge(MAVEN, readPom(base), readPom(candidate), (table) => builder.build(table));
}

/** A version kept in a property is written out, since the candidate's properties are not taken. */
function readPom(text: string): Table {
  const parser = new XMLParser({
    ignoreAttributes: false,
    parseTagValue: false,
    isArray: (tag) => tag === "dependency",
  });
  const pom: Table = parser.parse(text, true);
  for (const dependency of MAVEN.declarations.flatMap((path) => valueAt(pom, path.split(".")))) {
    if (!isTable(dependency) || typeof dependency.version !== "string") continue;
    const property = /^\$\{(.+)\}$/.exec(dependency.version)?.[1] ?? "";
    dependency.version = valueAt(pom, ["project", "properties", property]) ?? dependency.version;
  }
  return pom;
}
