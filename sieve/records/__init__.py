"""Frozen types that the parts of Sieve hand to each other, store and send."""
