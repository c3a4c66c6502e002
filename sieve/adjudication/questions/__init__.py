"""The self-probe on the adjudicator's side.

`writing` makes a round's questions from `cues` and foils, each of which blanks or swaps one detail
of a sentence (`gaps`). `marking` marks the answers.
"""
