"""The adjudicator: a separate process that holds controls, witnesses time and judges blind."""
