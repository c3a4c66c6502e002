"""Text as Sieve reads it. Each job is done here once.

`sentences` splits prose and says when two texts are the same words. `words` splits a sentence and
lists the negations, and `values` reads its numbers and dates. `terms` reduces it to what survives
rewording, by which `search` finds the nearest passages, `flips` a changed fact, and `rewordings`
the same claim in other words.
"""
