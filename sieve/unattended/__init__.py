"""Rounds that nobody starts by hand.

`schedules` has the system run a round or a `tick`, which looks whether the memory was rewritten.
`hook_settings` has an agent call `hooks`, which starts `hook_work`; that leaves whole sessions to
`compactions`.
"""
