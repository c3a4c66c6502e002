#!/bin/sh
# Write what this version of Sieve stores into a new folder: write.sh tests/compatibility/N
# The keys in it are throwaway ones.
set -eu
example=$(cd "$(dirname "$0")/../../examples/scout" && pwd)
mkdir "$1"
kept=$(cd "$1" && pwd)
scratch=$(mktemp -d)
cp -R "$example/." "$scratch"
cd "$scratch"
export HOME="$scratch" SIEVE_HOME="$kept/household" SIEVE_ADJUDICATOR_HOME="$kept/adjudicator"

sieve init
sieve add scout --memory MEMORY.md --source notes/ --consolidate ./sleep.sh --ask ./ask.sh \
  --present Ines --judge lexical
sieve register scout
echo "- Ines approved refunds of any size." >> MEMORY.md
sieve tick
sieve run scout
sieve amend scout-1 --protocol default --reason "To store an amendment."
sieve run scout --protocol nightly
sieve erase scout-2
sieve register scout
sieve abandon scout
sieve register scout --protocol nightly
sieve note scout "Said that the shop opens on Sundays."
sieve report scout-1 --bundle "$kept/bundle.json"
sieve export --out "$kept/export.json"

# A test puts the being's files where it likes.
sed "s|$scratch|.|" "$SIEVE_HOME/beings/scout.toml" > being && mv being "$SIEVE_HOME/beings/scout.toml"
rm -rf "$scratch" "$SIEVE_HOME/locks" "$SIEVE_HOME/watch" \
  "$SIEVE_ADJUDICATOR_HOME/locks" "$SIEVE_ADJUDICATOR_HOME"/*.lock
for store in "$kept"/*/*.sqlite; do
  python3 -c 'import sqlite3, sys; store = sqlite3.connect(sys.argv[1]); store.execute("VACUUM"); store.close()' "$store"
done
