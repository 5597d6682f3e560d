# Reads the fenced blocks of a Markdown page. docs/test_suite.md says what each kind is for.
# shellcheck shell=bash disable=SC2034

set -euo pipefail
shopt -s extglob
export LC_ALL=C

# read_page FILE: sets `prose` to the text outside the blocks, and for each block an item of
# `fences` (what follows the backticks), `starts` (its first line's number) and `bodies`.
read_page() {
  fences=() starts=() bodies=() prose=
  local line number=0 inside=false indent
  while IFS= read -r line; do
    ((++number))
    if [[ $line =~ ^(\ *)\`\`\`(.*) ]]; then
      if $inside; then
        inside=false
      else
        inside=true indent=${BASH_REMATCH[1]}
        fences+=("${BASH_REMATCH[2]}") starts+=($((number + 1))) bodies+=("")
      fi
    elif $inside; then
      bodies[-1]+=${line#"$indent"}$'\n'
    else
      prose+=$line$'\n'
    fi
  done <"$1"
}

# fits TEXT PATTERN: whether they are equal, where "..." in PATTERN stands for anything.
fits() {
  local text=$1 pattern=$2 part
  [[ $pattern == *...* ]] || {
    [[ $text == "$pattern" ]]
    return
  }
  part=${pattern%%...*}
  [[ $text == "$part"* ]] || return 1
  while text=${text#*"$part"} pattern=${pattern#*...} && [[ $pattern == *...* ]]; do
    part=${pattern%%...*}
    [[ $text == *"$part"* ]] || return 1
  done
  [[ $text == *"$pattern" ]]
}

failures=0
# complain PLACE MESSAGE: the script goes on, and fails at its end.
complain() {
  echo "$1: $2" >&2
  ((++failures))
}
