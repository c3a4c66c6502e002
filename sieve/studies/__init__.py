"""Studies that several households run, to tell the effect of the prompt from that of the being.

`files` writes and joins a study, `trials` runs its rounds, and `export` and `signing` publish their
counts. `evidence` pools such reports with CSV tables, and `compare` analyses them.
"""
