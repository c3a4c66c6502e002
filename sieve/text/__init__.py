"""Text as Sieve reads it: sentences, terms, values, negation and the nearest passage."""
