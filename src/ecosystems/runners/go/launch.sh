go_events_as_text() {
  sed -E '/^\{"(Time|ImportPath|Action)"/ {
    /"Output":"/!d
    s/.*"Output":"(([^"\\]|\\.)*)".*/\1/
    s/\\\\/\x01/g; s/\\n$//; s/\\n/\n/g; s/\\t/\t/g; s/\\"/"/g
    s/\\u003c/</g; s/\\u003e/>/g; s/\\u0026/\&/g; s/\x01/\\/g
  }' | if [[ " $* " == *" -v "* ]]; then cat; else sed -E '/^ *(=== [A-Z]+ |--- PASS)/d'; fi
}

go_test() {
  if [[ $1 == -C ]]; then cd "$2" && shift 2 || exit; fi
  claim go
  echo "$*" >>"$report"
  drop '--?(test\.)?failfast(=.*)?|--?update(=true)?' "$@"
  "$program" test -json -count=1 -failfast=false "${kept[@]}" 2>&1 | record |
    if [[ " $* " == *" -json "* ]]; then cat; else go_events_as_text "$@"; fi
  exit "${PIPESTATUS[0]}"
}

if [[ $name == go ]]; then
  if [[ $1 == -C && $3 == test ]]; then go_test -C "$2" "${@:4}"; fi
  if [[ $1 == test ]]; then go_test "${@:2}"; fi
fi
