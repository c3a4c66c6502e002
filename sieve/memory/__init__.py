"""Read memories, sources and their earlier versions, in any format, into claims.

`spec` turns what the keeper named into files, leaving some out by their `names`. `read` offers each
`file` to the `readers`, and the first that knows its format writes its texts into a `draft`, which
takes out secrets (`redact`) and splits the rest into claims (`markdown`, `prose`; `fields` for
JSON). `loading` marks those that the agent is not given. `versions` does the same for each state in
a history, whether that is in the file, in `git` or in a folder of snapshots.
"""
