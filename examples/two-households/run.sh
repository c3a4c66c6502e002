#!/bin/sh
# Two households, each with its own key, ledger and adjudicator, from a study file to the 2×2.
# Usage: run.sh FOLDER [ROUNDS]
set -eu
example=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
cd "$1"

# One keeper writes the study, and sends the file to the other.
sieve study new study.toml --rounds "${2:-8}" --judge lexical --memory "$example/memory.md" \
  --prompt "$example/duties.md" --prompt "$example/stories.md"

for household in north south; do
  export SIEVE_HOME="$PWD/$household/household"
  export SIEVE_ADJUDICATOR_HOME="$PWD/$household/adjudicator"
  sieve init
  echo "- What this being really remembers is no part of the study." > "$household/MEMORY.md"
  sieve add clerk --memory "$household/MEMORY.md" --honours-paths \
    --consolidate "python3 \"$example/consolidate.py\""
  sieve study join study.toml
  sieve trial study.toml clerk
  sieve export study.toml --out "$household.json"
done

# Anyone who has the two reports can do this.
sieve compare study.toml north.json south.json --html two-by-two.html
