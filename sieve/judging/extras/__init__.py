"""Find the words that a claim has and the text lacks, and name their kind.

`sentence` reads one side, and `comparison` sets the claim beside its nearest passages. The rules
for the eight signatures are in `tone`, `people`, `stance` and `qualifiers`.
"""
