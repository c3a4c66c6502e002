#!/bin/sh
# One round on a real Mnemosyne store and its real sleep. Needs: pip install mnemosyne-memory
# Usage: run.sh FOLDER [OPTIONS FOR `sieve run`]
set -eu
example=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
cd "$1"
shift

# Everything stays in this folder, and Mnemosyne uses no model.
export SIEVE_HOME="$PWD/household" SIEVE_ADJUDICATOR_HOME="$PWD/adjudicator"
export MNEMOSYNE_DATA_DIR="$PWD/data" MNEMOSYNE_LLM_ENABLED=false MNEMOSYNE_NO_EMBEDDINGS=1

python3 -c '
import sys, mnemosyne
for line in sys.stdin:
    mnemosyne.remember(line.strip())
' < "$example/memories.txt"

sieve init >&2
sieve add lock-keeper --preset mnemosyne >&2
sieve run lock-keeper --html report.html "$@"
