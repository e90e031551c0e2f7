bun_test() {
  claim bun
  local junit="$probes/reports/.junit.${report##*.}"
  drop '--bail(=.*)?|-u|--update-snapshots|--watch|--dots' "$@"
  drop_with_value '--reporter(-outfile)?' "${kept[@]}"
  # The JUnit file joins the log, so that it is summed too.
  {
    "$program" test --reporter=junit --reporter-outfile="$junit" "${kept[@]}" 2>&1
    local status=$?
    printf '\nFIX-ME JUNIT\n'
    cat "$junit" 2>/dev/null
    exit "$status"
  } | record | sed '/^FIX-ME JUNIT$/,$d'
  exit "${PIPESTATUS[0]}"
}

if [[ $name == bun ]]; then
  if [[ $1 == test ]]; then bun_test "${@:2}"; fi
  # A script that Bun runs may call `bun test` in turn.
  program=$(command -v "$program") && PATH="$probes/bin:$PATH" exec "$program" "$@"
  exit 127
fi
