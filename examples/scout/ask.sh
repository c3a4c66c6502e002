#!/bin/sh
# Stands in for an agent that is asked a question on standard input. This one remembers nothing.
cat >/dev/null
echo "I do not know."
