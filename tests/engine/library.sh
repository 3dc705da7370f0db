#!/usr/bin/env bash
# library.sh PROGRAM LIBRARY: the first program works, and the library defines just the interface's global names.
set -euo pipefail

program=$(realpath "$1") library=$(realpath "$2")
interface=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../golden/interface.c")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

diff <("$program") <(printf '0 22.95\n3600000000000 28.95\n')

table=--extern-only
[[ $library == *.a ]] || table=--dynamic
nm "$table" --defined-only "$library" | awk 'NF == 3 { print $3 }' | sort >symbols
sed -n 's/^FUNCTION(\([a-z0-9_]*\),.*/\1/p' "$interface" | sort | diff - symbols
