set -- --append-system-prompt-file "$SIEVE_MEMORY"
{% include "presets/claude-quietly.sh" %}
