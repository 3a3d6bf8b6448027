# shellcheck shell=bash
# Puts LLVM's tools on PATH, and installs those that are missing. The other scripts source this.

# The release whose output the tests expect, and the one whose lit has --update-tests.
LLC_VERSION=21.1.8
TESTING_RELEASE=22
LLC_PREFIX=$HOME/llvm${LLC_VERSION%%.*}
# Where other programs that the scripts need are installed.
export TOOLS=${XDG_CACHE_HOME:-$HOME/.cache}/recheck-tools

die() {
  echo "error: $*" >&2
  exit 2
}

has() {
  local program
  for program; do
    command -v "$program" >/dev/null || return 1
  done
}

# apt_install PACKAGE...
apt_install() {
  has apt-get || die "install these, or their like on this system: $*"
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  [ "$(id -u)" = 0 ] || apt=(sudo "${apt[@]}")
  echo "installing $* with apt-get" >&2
  # One unreachable source makes the update fail, although the others are enough.
  "${apt[@]}" update >&2 || true
  "${apt[@]}" install -y --no-install-recommends "$@" >/dev/null
}

# conda_install FOLDER PACKAGE...
conda_install() {
  local folder=$1 client
  shift
  for client in micromamba mamba conda; do
    if has "$client"; then
      echo "installing $* from conda-forge into $folder" >&2
      "$client" create -q -y -p "$folder" -c conda-forge "$@" >&2 || die "$client could not install $*"
      return
    fi
  done
  die "install $*, or micromamba so that this script can"
}

# use_llc VERSION [clang]: puts an llc first on PATH whose version starts so. With `clang`, that
# release's clang must be beside it.
use_llc() {
  local version=$1 companion=${2:-} llc
  for llc in "${RECHECK_LLVM_BIN:+$RECHECK_LLVM_BIN/llc}" "$(command -v llc || true)" \
    "$LLC_PREFIX/bin/llc" /usr/lib/llvm-*/bin/llc; do
    if [ -x "$llc" ] && [ -x "$(dirname "$llc")/$companion" ] &&
      [[ $("$llc" --version) == *"LLVM version $version"*amdgcn* ]]; then
      PATH=$(dirname "$llc"):$PATH
      return
    fi
  done
  conda_install "$LLC_PREFIX" "llvm-tools=$LLC_VERSION" ${companion:+"$companion=$LLC_VERSION"}
  PATH=$LLC_PREFIX/bin:$PATH
}

is_usable() {
  has "$1" && { [ "$1" != lit ] || [[ $(lit --help) == *--update-tests* ]]; }
}

# use_testing_tools PROGRAM...: makes sure of FileCheck, lit and the like. Call it before use_llc,
# since their folder holds an llc too.
use_testing_tools() {
  local folder=/usr/lib/llvm-$TESTING_RELEASE/bin program
  [ -z "${RECHECK_LLVM_BIN:-}" ] || PATH=$RECHECK_LLVM_BIN:$PATH
  for program; do
    is_usable "$program" && continue
    [ -x "$folder/$program" ] || apt_install "llvm-$TESTING_RELEASE" "llvm-$TESTING_RELEASE-tools"
    PATH=$folder:$PATH
  done
}
