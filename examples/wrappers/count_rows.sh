#!/bin/sh
# The same count as a command tool: count_rows.sh FILE...
set -eu
rows=$(awk 'END { print NR }' "$@" </dev/null)
echo "{\"rows\": $rows}" >result.json
