# Sourced by the other scripts. Goes to the project's root, stops at the first
# failure, and defines the steps that they share.
# shellcheck shell=bash

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Outside the tree, so that every checkout shares it.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/unified_api
venv=$cache/venv

# A request that is too large must fail as it does without a sanitizer.
export ASAN_OPTIONS=allocator_may_return_null=1:${ASAN_OPTIONS-}
export LSAN_OPTIONS=suppressions=$PWD/scripts/sanitizers/leaks.txt:print_suppressions=0:${LSAN_OPTIONS-}
export TSAN_OPTIONS=halt_on_error=1:allocator_may_return_null=1:suppressions=$PWD/scripts/sanitizers/races.txt:${TSAN_OPTIONS-}
export UBSAN_OPTIONS=print_stacktrace=1:${UBSAN_OPTIONS-}
# Only scripts/coverage wants the counts of the sanitizers' build.
export LLVM_PROFILE_FILE=${LLVM_PROFILE_FILE:-/dev/null}

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

is_installed() {
  [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]
}

# Installs what is missing of the named groups of scripts/packages.txt.
install_packages() {
  local group package wanted=() missing=() as_root=()
  while read -r group package; do
    if [[ -n $group && " $* " == *" $group "* ]]; then wanted+=("$package"); fi
  done <scripts/packages.txt

  if ! command -v apt-get >/dev/null; then
    say "This system has no apt-get. Assuming that it has its own equivalents of: ${wanted[*]}"
    return
  fi
  for package in "${wanted[@]}"; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  if ((EUID != 0)); then
    command -v sudo >/dev/null ||
      die "packages are missing, and so is sudo. As root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  say "Installing${as_root[*]:+ with sudo}: ${missing[*]}"
  # One unreachable source fails the update, though the others may suffice.
  "${as_root[@]}" apt-get update -qq || say "Some package lists could not be updated"
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Brings the virtual environment in line with scripts/requirements.txt.
install_python_packages() {
  if cmp -s scripts/requirements.txt "$venv/requirements.txt" && "$venv/bin/python" -c '' 2>/dev/null; then
    return
  fi
  install_packages python
  say "Installing scripts/requirements.txt into $venv"
  "$venv/bin/python" -m pip --version &>/dev/null || python3 -m venv --clear "$venv"
  "$venv/bin/python" -m pip install --quiet --disable-pip-version-check \
    --requirement scripts/requirements.txt
  cp scripts/requirements.txt "$venv/requirements.txt"
}

configure() {
  install_packages build
  [[ $1 != @(asan|tsan) ]] || install_packages clang
  # Each version of GCC has false alarms of its own, which must not stop a user.
  local options=()
  if [[ $1 == default && $("${CXX:-c++}" -dumpversion) != 12* ]]; then
    options=(-DUNIFIED_API_WARNINGS_AS_ERRORS=OFF)
  fi
  cmake --preset "$1" "${options[@]}" --log-level=WARNING >/dev/null
}

# build PRESET [TARGET...]
build() {
  configure "$1"
  say "Building the $1 preset"
  cmake --build --preset "$1" ${2:+--target "${@:2}"}
}
