"""What binds a round to its plan: the protocol, the order of steps, and draws that replay.

Household, adjudicator and `verify` all use these, so they do no network I/O.
"""
