"""Ask language models, within a spending cap.

`chat.open_chat` returns a model that sends `messages` to a server and charges the `budget`. `names`
says which of the `servers` that is: `claude`, `completions` or `ollama` over HTTP, one of the
`commands`, or an `inbox` that is answered on a sheet or over MCP. `jobs` asks many prompts at once,
and keeps the replies in a `journal`.
"""
