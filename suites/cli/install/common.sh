# shellcheck shell=bash
# What the test scripts here share. Each is run as `SCRIPT TEST BUILD_FOLDER`, and calls its
# function TEST in a scratch folder.
set -euo pipefail
# shellcheck disable=SC2034 # For the tests.
root=$(realpath "$(dirname "$0")/../../..") build=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

skip() {
  printf '%s: Skipped\n%s\n' "$0" "$1"
  exit 77
}

need() {
  local program
  for program in "$@"; do command -v "$program" >/dev/null || skip "$program is not installed"; done
}

# Fails unless the file has a line that matches.
expect() {
  grep -qE -- "$2" "$1" && return
  echo "expected '$2' in:"
  cat "$1"
  return 1
}

# Fails if the file has a line that matches.
reject() {
  grep -qE -- "$2" "$1" || return 0
  echo "did not expect '$2' in:"
  cat "$1"
  return 1
}

# Runs a command with its output in the file `said`, and fails unless it exits with STATUS, as A|B.
exits_with() {
  local status=0
  "${@:2}" >said 2>&1 || status=$?
  [[ ! $status =~ ^($1)$ ]] || return 0
  echo "expected status $1 of '${*:2}', got $status with:"
  cat said
  return 1
}
