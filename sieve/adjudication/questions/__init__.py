"""The self-probe on the adjudicator's side: write cues and foils, then mark the answers."""
