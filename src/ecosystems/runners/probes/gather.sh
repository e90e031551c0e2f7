# Run at the repository's root. Prints what a test command left, as pairs of a name and a text, each ended by NUL.
# It is given $probes and $endings. seal.sh comes before it, and each runner's gather.sh after it.
shopt -s nullglob

entry() {
  printf '%s\0' "$1"
  tr -d '\0'
  printf '\0'
}

search() {
  find "$1" \( -name node_modules -o -name .git \) -prune -o -type f "${@:2}" 2>/dev/null
}

pwd -P | entry root
seal | entry seal
for report in "$probes"/reports/*; do entry "report:${report##*/}" <"$report"; done
for report in "$probes"/reports/*.log.*; do
  sum=$(cat "$probes/reports/.${report##*/}" 2>/dev/null)
  [[ $(cksum <"$report") == "$sum" ]] || entry "altered:${report##*/}" </dev/null
done

# Both times must be new: a stale file may be dated in the future, or have been moved into place.
for folder in "$PWD" "${probes%/*/*}"; do
  search "$folder" -name '*.xml' -newer "$probes/started" -cnewer "$probes/started" -exec grep -lZ '<testsuite' {} +
done | sort -zu | while IFS= read -rd '' xml; do entry "xml:$xml" <"$xml"; done

named=(-false)
for ending in "${endings[@]}"; do named+=(-o -name "*.$ending"); done
search . \( "${named[@]}" \) -print | entry sources
