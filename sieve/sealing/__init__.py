"""Sign, encrypt and timestamp records, and make draws that can be replayed.

`keys` holds an identity and seals data to it. `envelopes` signs statements with one. `timestamps`
and `opentimestamps` get an outside witness of the time. `seeds` draws from a secret seed.
"""
