"""What binds a round to its plan: the protocol, and draws that anyone can replay.

Household, adjudicator and `verify` all use these, so they do no network I/O.
"""
