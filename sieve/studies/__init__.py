"""Studies that several households run, to tell the effect of the prompt from that of the being.

`files` writes and joins a study, `trials` runs its rounds, and `export` publishes their counts.
`evidence` pools such reports with CSV tables, or `own` reads one's own trial with its text.
`compare` analyses them, `statement` words the result, and `choice` names the better prompt.
"""
