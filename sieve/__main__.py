"""`python -m sieve` is the `sieve` command."""

from sieve.cli import main

main()
