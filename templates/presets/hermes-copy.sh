{# Hermes saves every session and approves its own tools, so it gets a home of its own and no tools. #}
if sed -n '/^memory:/,/^[a-z]/p' {{ above }}/config.yaml | grep -Eq "^ +provider: *[\"']?[a-z]"; then
  echo "Hermes has an outside memory provider, which would keep the question. Use --channel." >&2
  exit 1
fi
fork=$(mktemp -d) || exit
trap 'rm -rf "$fork"' EXIT
cp -R "$(dirname "$SIEVE_MEMORY")" "$fork/memories" && cd "$fork" || exit
for name in config.yaml .env auth.json SOUL.md; do
  if [ -e {{ above }}/$name ]; then ln -s {{ above }}/$name .; fi
done
{# A refresh token works only once, so all who share the login share its lock, even a future one. #}
ln -s {{ above }}/auth.lock . || exit
HERMES_HOME=$fork HERMES_SAFE_MODE=1 {{ program }} --toolsets context_engine -z "$(cat)"
