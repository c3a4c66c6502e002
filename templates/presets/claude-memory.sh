{# What a session starts with: the start of the index, and none of the files that it names. #}
set -- --append-system-prompt "$(head -n 200 "$SIEVE_MEMORY/MEMORY.md" | head -c 25000)"
{% include "presets/claude-quietly.sh" %}
