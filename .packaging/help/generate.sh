#!/bin/sh
# generate.sh PROGRAM VERSION FOLDER: writes a program's man pages and shell completion from its own --help.
set -eu
here=$(dirname "$0")
name=$(basename "$1")
mkdir -p "$3/man/man1" "$3/bash-completion/completions" "$3/zsh/site-functions" "$3/fish/vendor_completions.d"

help=$(
    "$1" --help
    for command in $("$1" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z-]*\) .*/\1/p'); do
        "$1" "$command" --help || exit
    done
)
day=$(date -u -d "@${SOURCE_DATE_EPOCH:-$(date +%s)}" +%F)
printf '%s\n' "$help" | LC_ALL=C awk -v program="$name" -v version="$2" -v day="$day" -v folder="$3" \
    -f "$here/read.awk" -f "$here/man.awk" -f "$here/completion.awk"
