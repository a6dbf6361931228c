#!/bin/bash
# abi_test.sh INCLUDE_DIR PLAIN_LIBRARY INSTRUMENTED_LIBRARY CC
# Each header compiles alone, and both libraries export just what the headers declare.
set -euo pipefail
export LC_ALL=C
include=$1 plain=$2 instrumented=$3 cc=$4

fail() {
    echo "$*" >&2
    exit 1
}

strict=(-Wall -Wextra -Wpedantic -Werror -fsyntax-only)
for header in "$include"/plimsoll/*.h; do
    "$cc" -std=c99 "${strict[@]}" -x c "$header"
    if command -v c++ >/dev/null; then
        c++ -std=c++11 "${strict[@]}" -x c++ "$header"
    fi
done

declared=$(sed -nE '/^typedef/d; s/^[a-z].*[ *](plim_[a-z_]+)\(.*/\1/p' "$include"/plimsoll/*.h | sort)
for library in "$plain" "$instrumented"; do
    diff <(echo "$declared") <(nm -D --defined-only --format=just-symbols "$library" | sort) ||
        fail "$library does not export what the headers declare"
    needed=$(objdump -p "$library" | awk '$1 == "NEEDED" && $2 !~ /^(libc|libpthread|ld-)/')
    [[ -z $needed ]] || fail "$library needs more than libc: $needed"
done

[[ $(readelf -nW "$plain") == *Plimsoll* ]] || fail "the plain library has no note"
[[ $(readelf -nW "$instrumented") != *Plimsoll* ]] || fail "the instrumented library has the note"
[[ $(nm -D "$plain") != *plim_probe_hooks* ]] || fail "the plain library refers to the probe"
[[ $(nm -D "$instrumented") == *"w plim_probe_hooks"* ]] || fail "the probe is not a weak reference"
