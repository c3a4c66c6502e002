"""A keeper's folder: a signing key, a ledger and beings.

`household` opens it. `beings` and `presets` describe the agents, and `snapshots` reads their
texts. `client` talks to the adjudicator, which `adjudicator` starts if no other is paired.
"""
