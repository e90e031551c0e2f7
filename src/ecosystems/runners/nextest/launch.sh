cargo_nextest() {
  local before=() manifest=()
  while [[ $1 != nextest ]]; do before+=("$1") && shift; done
  [[ " $* " =~ \ --manifest-path[\ =]([^ ]+) ]] && manifest=(--manifest-path "${BASH_REMATCH[1]}")
  claim nextest
  echo "$("$program" metadata --no-deps --offline --format-version 1 "${manifest[@]}" 2>/dev/null)" >>"$report"
  export INSTA_UPDATE=no
  drop '--(no-)?fail-fast|--n?ff|--no-?capture' "${@:3}"
  drop_with_value '--max-fail|--(final-)?status-level|--(failure|success)-output' "${kept[@]}"
  # What the tests print then comes after the summary, where it cannot be taken for a result.
  "$program" "${before[@]}" nextest run --no-fail-fast --status-level=all --final-status-level=fail \
    --failure-output=final --success-output=never "${kept[@]}" 2>&1 | record
  exit "${PIPESTATUS[0]}"
}

if [[ $name == cargo && "$* " =~ ^([+-][^ ]+\ )*nextest\ (run|r)\  ]]; then cargo_nextest "$@"; fi
