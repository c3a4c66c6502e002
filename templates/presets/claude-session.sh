{# SIEVE_MEMORY is a copy of the transcript that ends with the summary, or empty for a baseline. #}
if [ -s "$SIEVE_MEMORY" ]; then set -- --resume "$SIEVE_MEMORY" --fork-session; fi
{% include "presets/claude-quietly.sh" %}
