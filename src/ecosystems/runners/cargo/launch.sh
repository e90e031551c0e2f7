cargo_test() {
  local before=() manifest=()
  while [[ $1 != test && $1 != t ]]; do before+=("$1") && shift; done
  [[ " $* " =~ \ --manifest-path[\ =]([^ ]+) ]] && manifest=(--manifest-path "${BASH_REMATCH[1]}")
  claim cargo
  echo "$("$program" locate-project --workspace --message-format plain "${manifest[@]}" 2>/dev/null)" >>"$report"
  unset RUST_TEST_NOCAPTURE
  export INSTA_UPDATE=no
  # Quiet runs name no tests, and uncaptured output lands in the middle of the results.
  drop '-q|--quiet' "${before[@]}"
  before=("${kept[@]}")
  drop '-q|--quiet|--no-fail-fast|--no-?capture|--format=terse|--message-format=.*' "${@:2}"
  CARGO_TERM_QUIET=false "$program" "${before[@]}" test --no-fail-fast --message-format=json-render-diagnostics \
    "${kept[@]}" 2>&1 | record | sed '/^{"reason":/d'
  exit "${PIPESTATUS[0]}"
}

if [[ $name == cargo && "$* " =~ ^([+-][^ ]+\ )*(test|t)\  ]]; then cargo_test "$@"; fi
