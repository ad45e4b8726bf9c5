#!/bin/sh
# Usage: hardest.sh START STOP FILE...
# Writes the highest energy between two UTC times. ISO text sorts as time does.
start=$1 stop=$2
shift 2
awk -F, -v start="$start" -v stop="$stop" '
  FNR > 1 && $1 >= start && $1 < stop && $4 > top { top = $4 }
  END { printf "{\"energy_tev\": %g}\n", top }' "$@" > result.json
