{# Codex finds a session only in its own folder, so the copy gets one. The login is linked, never copied. #}
fork=$(mktemp -d) || exit
trap 'rm -rf "$fork"' EXIT
mkdir "$fork/sessions" && cp "$SIEVE_MEMORY" "$fork/sessions" || exit
for name in config.toml auth.json; do
  if [ -e {{ codex_home }}/$name ]; then ln -s {{ codex_home }}/$name "$fork"; fi
done
session=$(basename "$SIEVE_MEMORY" .jsonl | tail -c 37)
CODEX_HOME=$fork {{ program }} exec --ephemeral --skip-git-repo-check --sandbox read-only \
  --disable hooks --disable shell_tool --disable apps --disable plugins \
  -c web_search=disabled -c 'notify=[]' fork "$session" -
