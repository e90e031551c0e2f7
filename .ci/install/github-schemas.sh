# GitHub's descriptions of its REST API and webhooks, for test/adapters/github/schemas.test.ts. Their packages unpack to over
# 400 MB, so they are no dependency: one file is taken from each. Run it by hand with `bash`, from the repository's root.
for package in openapi@24.0.0 openapi-webhooks@12.1.0; do
  target=node_modules/.cache/github-schemas/${package%@*}.json
  [ -s "$target" ] && continue
  folder=$(dirname "$target")
  mkdir -p "$folder"
  tarball=$folder/$(npm pack --silent --pack-destination "$folder" "@octokit/$package")
  tar -xzOf "$tarball" package/generated/api.github.com.json >"$target.part" && mv "$target.part" "$target"
  rm "$tarball"
done
