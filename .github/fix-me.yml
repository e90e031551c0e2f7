# yaml-language-server: $schema=../fix-me.schema.json
# Fix-Me's settings for its own repository.
budget:
  usd_per_issue: 3
environment:
  image: node:24-bookworm
  setup: npm ci --ignore-scripts
  test: npm test
  format: npx biome check --write --no-errors-on-unmatched {files}
  checks:
    - npm run lint
    - npm run typecheck
