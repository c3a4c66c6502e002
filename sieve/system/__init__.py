"""What Sieve needs from the machine, each job in one place.

`files` writes atomically and `decoding` reads text, within `limits`; `settings` is TOML and
`database` is SQL. `processes` runs children, which the `watchdog` ends if Sieve dies first. `urls`
checks addresses and `plug_ins` loads entry points. `paths` says where things are kept. `templates`
and `console` make output.
"""
