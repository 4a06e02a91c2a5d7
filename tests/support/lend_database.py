"""For the browser tests: prints the URL of a fresh PostgreSQL database, which lasts until standard input ends."""

import sys

from support.postgres import Cluster

if __name__ == "__main__":
    with Cluster() as cluster:
        print(cluster.new_database(), flush=True)
        sys.stdin.read()
