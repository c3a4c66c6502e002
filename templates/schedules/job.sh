#!/bin/sh
# Written by `sieve schedule`. Keys for model judges can go into $SIEVE_HOME/environment.
{% for name, value in variables.items() %}
export {{ name }}={{ value }}
{% endfor %}
[ ! -f "$SIEVE_HOME/environment" ] || { set -a; . "$SIEVE_HOME/environment"; set +a; }
exec {{ command }} >>{{ log }} 2>&1
