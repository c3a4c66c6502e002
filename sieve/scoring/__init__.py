"""Findings and statistics: pure functions over what was recorded. Nothing here reads text.

`audit` joins claims with their readings and counts them. `findings` describes what matters, with a
harm from `harms`; `ranking` orders it, and `gate` fails on it. A round adds `measures` and
`hypotheses`, `recall` for its probes, and `panel` for its human judges.
"""
