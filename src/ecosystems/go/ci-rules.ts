import type { CiRules } from "../ci-rules.js";

export const ciRules: CiRules = {
  commands: [
    ["ignored", /^go (env|clean|tool cover|list|mod (tidy|verify))\b/],
    ["fetch", /^go install /],
    ["install", /^go (mod download|get)\b/],
    ["build", /^go build\b/],
    ["test", /^go test\b|^gotestsum( |$)/],
    ["check", /^(gofmt|golangci-lint|staticcheck)( |$)|^go (vet|fmt)\b/],
    ["prepare", /^go generate\b/],
  ],
  aliasIn: ([first]) => (first === "richgo" ? { program: "go", length: 1 } : undefined),
  ownVariables: /^GO(PATH|BIN|ROOT|FLAGS|TOOLCHAIN)$/,
};
