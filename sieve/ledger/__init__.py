"""The household's store: a signed chain of entries, and the blobs of text that they name.

`store.Ledger` appends, reads, erases and backs up. `tables` describes the rows, `versions/` holds
the migrations that make them, and `chain` checks that they are as the key's owner wrote them.
"""
