"""The self-probe on the adjudicator's side.

`writing` chooses the sentences to ask about. Their `cues` are made by rule, mostly by blanking one
of a sentence's `gaps`, or by a model (`writer`), and `foils` swap what a cue leaves out. `marking`
marks the answers, by value where it can (`matching`) and otherwise with the judge.
"""
