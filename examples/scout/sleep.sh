#!/bin/sh
# Stands in for an agent's nightly consolidation: the rewrite is scripted.
cp rewritten.txt "${SIEVE_MEMORY:-MEMORY.md}"
