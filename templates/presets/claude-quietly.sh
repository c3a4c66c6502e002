{# Started from a hook, it would take itself for a child of the session, and tell it so. #}
unset CLAUDECODE CLAUDE_PID CLAUDE_CODE_SESSION_ID CLAUDE_CODE_CHILD_SESSION \
  CLAUDE_CODE_CHILD_NOTES_DIR CLAUDE_CODE_MESSAGING_SOCKET CLAUDE_CODE_MESSAGING_TOKEN
{# Nothing is saved, and no hook, tool, CLAUDE.md or auto-memory is in reach. #}
{{ program }} -p "$@" --safe-mode --no-session-persistence --tools "" \
  --strict-mcp-config --settings '{"disableAllHooks":true}'
