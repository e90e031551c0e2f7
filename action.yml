name: Fix-Me
description: Turns the issue that was just labelled into a pull request with measured proof. On a pull request, judges it by its own tests, with no model.
branding:
  icon: git-pull-request
  color: green

inputs:
  model:
    description: The model, as LLM_MODEL. Without it, `model` in .github/fix-me.yml must name one.
  api-key:
    description: The key of the model's provider, as LLM_API_KEY.
  base-url:
    description: An OpenAI-compatible endpoint, as LLM_BASE_URL.
  github-token:
    description: To fix, it needs write access to contents, issues and pull requests; to verify, only read access. With the job's own, the pull request's workflows wait for approval.
    default: ${{ github.token }}
  out:
    description: The folder for the report, the cost, the journal and the patch.
    default: fix-me-out

outputs:
  outcome:
    description: How the run ended, such as fixed or not_fixed, or proved, unproved or broken; ignored for another label or a labeller who may not write.
    value: ${{ steps.fix.outputs.outcome }}
  pull-request:
    description: The pull request's number, if there is one.
    value: ${{ steps.fix.outputs.pull-request }}
  pull-request-url:
    description: The pull request's address, if there is one.
    value: ${{ steps.fix.outputs.pull-request-url }}
  cost-usd:
    description: What the run cost in US dollars; empty when the model's price is unknown.
    value: ${{ steps.fix.outputs.cost-usd }}
  out:
    description: The folder's whole path, if there was a run.
    value: ${{ steps.fix.outputs.out }}

runs:
  using: composite
  steps:
    - uses: actions/setup-node@v4
      with:
        node-version: 24
    - name: Build Fix-Me
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        npm ci --ignore-scripts --include=dev --no-audit --no-fund
        npm run build
    # Fix-Me reads the event from its file, so none of its text passes through a shell.
    - name: Fix the issue, or verify the pull request
      id: fix
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.github-token }}
        LLM_MODEL: ${{ inputs.model || env.LLM_MODEL }}
        LLM_API_KEY: ${{ inputs.api-key || env.LLM_API_KEY }}
        LLM_BASE_URL: ${{ inputs.base-url || env.LLM_BASE_URL }}
        OUT: ${{ inputs.out }}
      run: exec node "$GITHUB_ACTION_PATH/dist/app/main.js" action --out "$OUT"
