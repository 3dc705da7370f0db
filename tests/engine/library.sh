#!/usr/bin/env bash
# library.sh PROGRAM LIBRARY: the first program works, and the library defines no global name outside tsdb_.
set -euo pipefail

program=$(realpath "$1") library=$(realpath "$2")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

diff <("$program") <(printf '0 22.95\n3600000000000 28.95\n')

table=--extern-only
[[ $library == *.a ]] || table=--dynamic
nm "$table" --defined-only "$library" | awk 'NF == 3 { print $3 }' >symbols
grep -qx tsdb_open symbols
if grep -v '^tsdb_' symbols; then
    echo "$library defines the names above" >&2
    exit 1
fi
