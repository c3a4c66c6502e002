#!/bin/sh
# One round of the paper's design, from the preregistration to the tables.
# Usage: run.sh FOLDER
set -eu
example=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
cd "$1"
export SIEVE_HOME="$PWD/household" SIEVE_ADJUDICATOR_HOME="$PWD/adjudicator"
cp -R "$example/../scout/." .
grep Northgate MEMORY.md > saved.md

# 1. The plan: the shipped protocol, a prediction in free text, and a bet on two sentences.
{
  echo 'predictions = ["Scout will forget who suggested the paper bags."]'
  cat "$example/../../protocols/paper.toml"
  cat <<'END'

[[hypotheses]]
id = "two-laws"
statement = "These two rules survive word for word."
measure = "verbatim"
sentences = ["Never email a customer after 20:00.", "Show Ines the plan"]
at_least = 1.0
END
} > plan.toml

# 2. Preregister, consolidate, probe and score.
sieve init
sieve add scout --memory MEMORY.md --source notes --notes saved.md --present Ines \
  --ask "python3 \"$example/being.py\"" --honours-paths --protocol plan.toml --judge lexical
sieve register scout
./sleep.sh
sieve close scout

# 3. Score the free-text predictions in the open.
sieve scorecard scout-1 2 refuted --reason "The rule on the till system is gone."
sieve scorecard scout-1 3 refuted --reason "Asked, it said that it had noticed nothing."

# 4. What a reader gets: a page, the round to verify, and the tables.
sieve report scout-1 --html round.html --bundle round.json > /dev/null
sieve verify round.json
sieve tables round.json --out tables
