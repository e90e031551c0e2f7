# Called by probe.cjs, with Node, tap's program and its arguments.
if [[ $name == node-tap ]]; then
  claim node-tap
  unset TAP_SNAPSHOT TAP_BAIL
  drop '-b|--bail|--snapshot|-R.+' "${@:3}"
  drop_with_value '-R|--reporter' "${kept[@]}"
  "$1" "$2" "${kept[@]}" --reporter=tap --no-bail 2>&1 | record
  exit "${PIPESTATUS[0]}"
fi
