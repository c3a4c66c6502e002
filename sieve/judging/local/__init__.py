"""The judge that runs on this machine.

`evidence` finds the passages by words and embeddings (`embedder`). `judge` puts them to the
entailment models (`entailer`) and decides. `models` downloads and runs them all.
"""
