"""Protocols, and the rules that bind a round to its plan. Nothing here does network I/O."""
