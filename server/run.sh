#!/bin/sh
# run.sh BUILD DATA LISTEN: what `make run` does. Starts a server on DATA/tailmark.db, times the example workloads,
# posts them, and serves until Ctrl-C. RUNS says how often each is timed.
set -eu
build=$(realpath "$1")
mkdir -p "$2"
data=$(realpath "$2")
listen=$3
log=$data/server.log
runs=${RUNS:-8}
unset TAILMARK_ADMIN_TOKEN TAILMARK_TOKEN

server=
trap '[ -z "$server" ] || { kill "$server" 2>/dev/null && wait "$server"; }' EXIT
trap 'exit 0' INT TERM HUP

# Sets $url once the server listens, and fails if it ends first.
start() {
    : >"$log.start"
    "$build/tailmark-server" --db "$data/tailmark.db" --listen "$1" >"$log.start" 2>>"$log" &
    server=$!
    until url=$(sed -n 's/.*listening on //p' "$log.start") && [ -n "$url" ]; do
        kill -0 "$server" 2>/dev/null || { server= && return 1; }
        sleep 0.05
    done
    rm "$log.start"
}

if ! start "$listen" && ! { tail -n 1 "$log" | grep -q 'in use' && start "${listen%:*}:0"; }; then
    tail -n 1 "$log" >&2
    exit 1
fi

export TAILMARK_SERVER="$url" TAILMARK_PROJECT=examples TAILMARK_TOKEN_FILE="$data/tailmark.db.admin-token"
# Runs of one commit are never taken for its regression. A copy of the sources with no repository is one commit too.
commit=$(git rev-parse --verify --quiet HEAD 2>/dev/null) || commit=examples

quietly() {
    "$build/tailmark" "$@" --commit "$commit" >"$log.post" 2>&1 || { cat "$log.post" >&2 && return 1; }
}

echo "Timing the example workloads $runs times..."
for left in $(seq "$runs" -1 1); do
    "$build/examples/demo" | quietly post -
    # The last two get a profile, so that the last has a baseline with one.
    set --
    [ "$left" -gt 2 ] || set -- --profile
    quietly suite "$build/examples/cache" --repeats 1000 "$@"
done
page=$(sed -n 's/.*posted: //p' "$log.post")
traced="Then see which function makes the tail of serve_request:"
"$build/tailmark" stacks --tail "${page##*/}" >/dev/null 2>&1 ||
    traced="$(sed -n '/profiled/s/^tailmark: /Here /p' "$log.post")
So the page of serve_request shows its tail, but no function:"
rm "$log.post"

cat <<TEXT

Tailmark is running at $url, with its data in $data.

Open this link to sign in. It works once; '$build/tailmark login' gives another.

  $("$build/tailmark" login)

$traced

  $page

Time your own program and post it: paste this into another terminal, with your command after the two dashes.

  TAILMARK_TOKEN_FILE='$TAILMARK_TOKEN_FILE' '$build/tailmark' run --server $url --project examples -- ls -l /usr/bin

The same figures by REST:

  curl -H "Authorization: Bearer \$(cat '$TAILMARK_TOKEN_FILE')" '$url/api/v1/projects/examples/table?branch=*&format=csv'

Ctrl-C stops the server. The next 'make run' keeps the data.
TEXT
wait "$server"
