#!/bin/sh
# Installs the Tailmark runner from $TAILMARK_SERVER below $PREFIX, by default ~/.local. It needs no root.
# TAILMARK_CA_FILE names certificate authorities to trust. Under GitHub, Gitea and Forgejo Actions, later steps find
# `tailmark` on their path.
set -eu
machine=@MACHINE@
glibc=@GLIBC@
sha256=@SHA256@

fail() {
    printf 'tailmark: not installed: %s\n' "$*" >&2
    exit 1
}

fail_with_advice() {
    fail "$*. Build it here instead: run 'make install-runner PREFIX=\$HOME/.local' in Tailmark's sources."
}

is_loopback() {
    printf '%s\n' "$1" | grep -qiE '^(localhost|127(\.[0-9]{1,3}){3}|\[::1\])(:[0-9]+)?(/|$)'
}

# As for the CLI, an address with no scheme is HTTPS, unless it is this machine's.
download() {
    server=${TAILMARK_SERVER-}
    while [ "${server%/}" != "$server" ]; do server=${server%/}; done
    case $server in
    '') fail "set TAILMARK_SERVER to the server's address" ;;
    *[!]A-Za-z0-9[:/._~%-]*) fail "TAILMARK_SERVER must look like https://HOST[:PORT][/PATH]" ;;
    *://*) ;;
    *) if is_loopback "$server"; then server=http://$server; else server=https://$server; fi ;;
    esac
    set -- --output "$1"
    if is_loopback "${server#*://}"; then
        set -- "$@" --proto =http,https --noproxy '*'
    elif [ "${server#https://}" != "$server" ]; then
        set -- "$@" --proto =https
    else
        fail "TAILMARK_SERVER must start with https://, since anyone on the way could replace a program sent in the clear"
    fi
    [ -z "${TAILMARK_CA_FILE-}" ] || set -- "$@" --cacert "$TAILMARK_CA_FILE"
    curl -q --fail --silent --show-error --globoff --location --proto-redir =https --retry 3 --connect-timeout 10 \
        --speed-limit 1000 --speed-time 30 "$@" "$server/runner.tar.gz" || fail "cannot download $server/runner.tar.gz"
}

# Nothing is replaced until the new runner has been seen to start. Files are renamed into place, so that a job that is
# running the old ones goes on.
main() {
    [ "$(uname -sm)" = "Linux $machine" ] || fail_with_advice "this server's runner is for Linux $machine, not $(uname -sm)"
    [ -n "${PREFIX:-${HOME-}}" ] || fail "set PREFIX or HOME"
    prefix=${PREFIX:-$HOME/.local}
    if ! mkdir -p -- "$prefix" || ! prefix=$(CDPATH='' cd -- "$prefix" && pwd) ||
        ! work=$(mktemp -d "$prefix/.tailmark-XXXXXX"); then
        fail "set PREFIX to a folder that you may write to"
    fi
    trap 'rm -rf "$work"' EXIT
    trap 'exit 1' HUP INT TERM

    download "$work/archive"
    [ "$(sha256sum <"$work/archive" | cut -d ' ' -f 1)" = "$sha256" ] ||
        fail "the download has the wrong checksum. If the server has just been upgraded, get this script again."
    mkdir "$work/tree"
    cd "$work/tree"
    tar -xz --no-same-owner <../archive
    version=$(bin/tailmark --version) ||
        fail_with_advice "the runner does not start here. It needs zlib, and glibc $glibc or later"
    find . -type d | while read -r folder; do
        mkdir -p "$prefix/$folder"
        find "$folder" -maxdepth 1 -type f -exec mv -f -t "$prefix/$folder" {} +
    done

    echo "Installed $version as $prefix/bin/tailmark"
    if [ -n "${GITHUB_PATH-}" ]; then
        printf '%s\n' "$prefix/bin" >>"$GITHUB_PATH"
    elif [ "$(command -v tailmark)" != "$prefix/bin/tailmark" ] && [ -z "${CI-}" ]; then
        echo "Put it on your path: export PATH=\"$prefix/bin:\$PATH\""
    fi
}

# Last, so that a script that was cut short does nothing.
main
