#!/bin/sh
set -eu
stem='{stem}'
cat "$stem.txt"
if [ -n "${XML_OUTPUT_FILE:-}" ] && [ -s "$stem.xml" ]; then
  cat "$stem.xml" >"$XML_OUTPUT_FILE"
fi
read -r status <"$stem.status"
exit "$status"
