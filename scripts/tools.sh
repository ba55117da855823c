# shellcheck shell=bash
# Installs what the tests drive. Sourced by the scripts in steps/.
#
# Tools go outside the checkout, so that they outlive it, and outside HOME, so that a server which
# refuses to run as root can still read them.

export WRAPUP_TEST_TOOLS=${WRAPUP_TEST_TOOLS:-/var/tmp/git-wrapup-tools-$(id -u)}
mkdir -p "$WRAPUP_TEST_TOOLS"
[ -O "$WRAPUP_TEST_TOOLS" ] || { echo "error: $WRAPUP_TEST_TOOLS belongs to another user" >&2; exit 1; }

# unavailable WHAT: a failure in CI; elsewhere the tests that need it report a skip.
unavailable() {
  if [ -n "${CI:-}" ]; then
    echo "error: cannot install $1" >&2
    exit 1
  fi
  echo "cannot install $1; the tests that need it will be skipped" >&2
}

# conda_set SET PROGRAM PACKAGE...: makes $WRAPUP_TEST_TOOLS/SET/bin/PROGRAM from conda-forge.
conda_set() {
  local prefix=$WRAPUP_TEST_TOOLS/$1 program=$2
  shift 2
  [ -x "$prefix/bin/$program" ] && return
  rm -rf "$prefix"
  if command -v micromamba >/dev/null; then
    micromamba create -q -y -p "$prefix" -c conda-forge "$@" && return
  fi
  command -v "$program" >/dev/null || unavailable "$program (it needs micromamba)"
}

# debian_package PROGRAM PACKAGE...: puts PROGRAM on PATH, where this user may install packages.
debian_package() {
  local program=$1 sudo=()
  shift
  command -v "$program" >/dev/null && return
  [ "$(id -u)" = 0 ] || sudo=(sudo -n)
  { "${sudo[@]}" apt-get update -qq && "${sudo[@]}" apt-get install -y -qq "$@"; } >/dev/null || unavailable "$program"
}
