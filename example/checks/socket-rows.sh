#!/bin/sh
# answer: With --per-socket, each of two sockets has a row
# machine: sapphire-rapids
"$PERF" stat -x, -o counts -a --per-socket -e cycles -- "$WORKLOAD" || exit 1
rows=$(grep -c '^S[0-9].*,cycles' counts)
[ "$rows" = 2 ] || { echo "symptom: $rows rows, not 2"; exit 1; }
