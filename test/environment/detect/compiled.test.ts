import { expect, test } from "vitest";
import { planFor } from "./plan.js";

const pom = (body: string) => ({ "pom.xml": `<project>${body}</project>` });

test.each([
  [{ "go.mod": "module a\r\n\r\ngo 1.23.4\r\n" }, "golang:1.23"],
  [{ "go.mod": "module a\ngo 1.22\ntoolchain go1.24.2\n" }, "golang:1.24.2"],
  [{ "go.mod": "module a\ngo 1.12\n" }, "golang:1.21"],
  [{ "Cargo.toml": "" }, "rust:1"],
  [{ "Cargo.toml": "", "rust-toolchain": "1.75.0\n" }, "rust:1.75.0"],
  [{ "Cargo.toml": "", "rust-toolchain.toml": '[toolchain]\nchannel = "1.80"' }, "rust:1.80"],
  [{ "Cargo.toml": "", "rust-toolchain.toml": '[toolchain]\nchannel = "nightly"' }, "rust:1"],
  [pom(""), "maven:3-eclipse-temurin-17"],
  [pom("<properties><maven.compiler.source>1.8</maven.compiler.source></properties>"), "maven:3-eclipse-temurin-8"],
  [pom("<properties><maven.compiler.release>8</maven.compiler.release></properties>"), "maven:3-eclipse-temurin-11"],
  [
    pom(`<properties><jdk>19</jdk></properties><build><release>\${jdk}</release></build>`),
    "maven:3-eclipse-temurin-21",
  ],
  [{ ...pom(""), ".tool-versions": "java temurin-21.0.2+13" }, "maven:3-eclipse-temurin-21"],
])("%j gives %s", async (files, image) => {
  expect((await planFor(files)).image).toBe(image);
});

test("a Go workspace tests the modules that it lists", async () => {
  const modules = { "a/go.mod": "", "a/a.go": "", "b/go.mod": "", "tools/go.mod": "", "a/testdata/go.mod": "" };
  const plan = await planFor({ ...modules, "go.work": "go 1.22\nuse (\n\t./a\n\t./b // new\n)\n" });
  expect(plan.test).toBe("go test ./a/... ./b/...");
});

test("rustfmt and clippy run only where the repository runs them", async () => {
  const crate = { "Cargo.toml": '[package]\nedition.workspace = true\n[workspace.package]\nedition = "2024"' };
  expect(await planFor(crate)).toMatchObject({ format: [], checks: [] });
  const workflow = "run: cargo fmt --check && cargo clippy -- -D warnings";
  expect(await planFor({ ...crate, ".github/workflows/ci.yml": workflow })).toMatchObject({
    format: [{ command: "rustfmt --edition 2024 {files}" }],
    checks: [{ command: "cargo clippy -- -D warnings" }],
  });
});

test("Maven's formatter is fetched in set-up, so that it can run offline", async () => {
  const plugins = "<artifactId>spotless-maven-plugin</artifactId><!-- <artifactId>maven-pmd-plugin</artifactId> -->";
  const plan = await planFor(pom(plugins));
  expect(plan.setup.join("\n")).toMatch(/progress spotless:apply/);
  expect(plan).toMatchObject({
    format: [{ command: expect.stringContaining("--offline spotless:apply") }],
    checks: [],
  });
});
