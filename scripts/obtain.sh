# shellcheck shell=sh
# Sourced by the checks, to obtain the programs that they need. What needs no root goes into $cache.

cache="${XDG_CACHE_HOME:-$HOME/.cache}/baton-test"
PATH="$cache/node/node_modules/.bin:$cache/bin:$PATH:$cache/conda/bin"
export PATH

has() { command -v "$1" >/dev/null; }

# With nobody to ask, the answer is no.
agrees() {
    [ -t 0 ] || return 1
    printf '%s [y/N] ' "$1" >&2
    read -r answer
    case "$answer" in [yY]*) ;; *) return 1 ;; esac
}

from_apt_as_root() {
    has apt-get && [ "$(id -u)" = 0 ] || return 1
    apt-get update -qq </dev/null || true
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$1" </dev/null
}

from_apt_by_sudo() {
    has apt-get && has sudo && agrees "Run \`sudo apt-get install $1\`?" && sudo apt-get install -y "$1"
}

from_conda() {
    conda=$(command -v micromamba || command -v mamba || command -v conda) || return 1
    if [ -d "$cache/conda/conda-meta" ]; then verb=install; else verb=create; fi
    "$conda" "$verb" -y -q -p "$cache/conda" --override-channels -c conda-forge "$1" </dev/null
}

from_brew() { has brew && brew install "$1"; }

# obtain CHECK DEBIAN_PACKAGE HOMEBREW_FORMULA CONDA_PACKAGE
obtain() {
    $1 && return
    echo "Obtaining $2" >&2
    from_apt_as_root "$2" || from_conda "$4" || from_brew "$3" || from_apt_by_sudo "$2" || true
    $1 || { echo "The tests need $2: install it, and run this again." >&2; exit 1; }
}
