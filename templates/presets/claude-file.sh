{# The copy's folder holds the file, its imports and its rules, and nothing else. #}
whole=$(mktemp) || exit
trap 'rm -f "$whole"' EXIT
find "$(dirname "$SIEVE_MEMORY")" -type f | sort | while IFS= read -r file; do
  cat "$file" && echo
done >"$whole"
set -- --append-system-prompt-file "$whole"
{% include "presets/claude-quietly.sh" %}
