"""A language model as judge.

`judge` groups the items into few `requests`, makes them smaller where a server needs that, and
asks once more for what went wrong. `search` chooses what is shown of a text that is too long.
"""
