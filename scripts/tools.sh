# shellcheck shell=bash
# Where the scripts put the tools that they install, and how. Nothing here uses sudo.
#
# Tools go outside the checkout, so that they outlive it, and outside HOME, so that a server which
# refuses to run as root can still read them.

export WRAPUP_TEST_TOOLS=${WRAPUP_TEST_TOOLS:-/var/tmp/git-wrapup-tools-$(id -u)}
mkdir -p "$WRAPUP_TEST_TOOLS"
[ -O "$WRAPUP_TEST_TOOLS" ] || { echo "error: $WRAPUP_TEST_TOOLS belongs to another user" >&2; exit 1; }

# conda_set SET PROGRAM PACKAGE...: makes $WRAPUP_TEST_TOOLS/SET/bin/PROGRAM from conda-forge.
# Without micromamba, a PROGRAM on PATH is enough.
conda_set() {
  local prefix=$WRAPUP_TEST_TOOLS/$1 program=$2
  shift 2
  [ -x "$prefix/bin/$program" ] && return
  rm -rf "$prefix"
  if command -v micromamba >/dev/null; then
    echo "installing $*" >&2
    micromamba create -q -y -p "$prefix" -c conda-forge "$@" && return
  fi
  command -v "$program" >/dev/null && return
  echo "cannot install $program: put it or micromamba on PATH" >&2
  return 1
}

# debian_package PROGRAM PACKAGE: for what conda-forge lacks. Only root can install it, as in a container.
debian_package() {
  command -v "$1" >/dev/null && return
  if [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
    echo "installing $2" >&2
    { apt-get update -qq && apt-get install -y -qq "$2"; } >/dev/null && return
  fi
  echo "cannot install $1: install your system's $2 package" >&2
  return 1
}

# The VS Code extension's libraries and build tools.
extension_packages() (
  cd editors/vscode || exit
  [ node_modules/.package-lock.json -nt package-lock.json ] ||
    npm ci --silent --no-audit --no-fund --ignore-scripts
)

project_version() {
  cargo pkgid -p git-wrapup | sed 's/.*[#@]//'
}
