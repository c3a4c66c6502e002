"""Ask language models, within a spending cap.

`chat.open_chat` returns a model that sends `messages` to one of the `servers` and charges the
`budget`. `jobs` asks many prompts at once, and keeps the paid replies in a `journal`.
"""
