# shellcheck shell=bash
# use_venv NAME REQUIREMENTS: puts those Python tools on the PATH, and installs them under target/ if need be.
use_venv() {
    local venv="$PWD/target/venv-$1"
    if ! cmp -s "$2" "$venv/requirements.txt"; then
        python3 -m venv --clear "$venv"
        "$venv/bin/pip" install --quiet --requirement "$2"
        cp "$2" "$venv/requirements.txt"
    fi
    PATH="$venv/bin:$PATH"
}
