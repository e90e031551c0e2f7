#!/usr/bin/env bash
# Stands in front of Go, as bin/go, and gives each `go test` a cover profile of the wanted files' packages.
coverage=${0%/bin/go}
PATH=":$PATH:"
while [[ $PATH == *":$coverage/bin:"* ]]; do PATH=${PATH/":$coverage/bin:"/:}; done
PATH=${PATH:1:-1}
if [[ $1 == -C && $3 == test ]]; then cd "$2" && shift 2 || exit; fi
[[ $1 == test ]] || exec go "$@"
shift

# A profile names a file by its package's import path.
names=() packages=()
while IFS= read -r file; do
  file=$(<"$coverage/root")/$file
  package=
  [[ $file == *.go ]] && package=$(go list -find "${file%/*}" 2>/dev/null) && packages+=("$package")
  names+=("$package/${file##*/}")
done <"$coverage/wanted"
((${#packages[@]})) || exec go test "$@"

# The command's own profile would take the place of this one.
kept=()
while (($#)); do
  case $1 in
    -coverprofile | --coverprofile | -coverpkg | --coverpkg) shift ;;
    -coverprofile=* | --coverprofile=* | -coverpkg=* | --coverpkg=*) ;;
    *) kept+=("$1") ;;
  esac
  shift
done
profile=$(mktemp "$coverage/profile.XXXXXX")
go test -coverprofile="$profile" -coverpkg="$(IFS=,; echo "${packages[*]}")" "${kept[@]}"
status=$?

# A block is "NAME:LINE.COLUMN,LINE.COLUMN STATEMENTS COUNT".
printf '%s\n' "${names[@]}" | awk '
  NR == FNR { place[$0] = FNR - 1; next }
  $NF > 0 && match($0, /:[0-9.,]+ [0-9]+ [0-9]+$/) && (name = substr($0, 1, RSTART - 1)) in place {
    split(substr($0, RSTART + 1), at, /[., ]/)
    for (line = at[1] + 0; line <= at[3] + 0; line++) print place[name], line
  }' - "$profile" >"$coverage/ran/${profile##*/}"
exit "$status"
