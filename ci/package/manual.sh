#!/bin/sh
# manual.sh PROGRAM TEMPLATE OUTPUT
# Writes the manual page: the template, with the help of every command in place of @COMMANDS@.
set -eu
program=$1 template=$2 output=$3

# A help text is a line of usage, paragraphs, indented examples and a table of options.
help_as_roff() {
    sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e "s/'/\\\\(aq/g" -e 's/^\./\\\&./' | awk '
        function example(on) { if (on != shown) print on ? ".EX" : ".EE"; shown = on }
        sub(/^Usage: /, "") { print ".SS " $2; print "\\fB" $0 "\\fR"; next }
        /^$/ { example(0); gap = 1; next }
        /^Options:$/ { options = 1; next }
        options {
            sub(/^ +/, "")
            match($0, /  +/)
            print ".TP\n\\fB" substr($0, 1, RSTART - 1) "\\fR\n\\&" substr($0, RSTART + RLENGTH)
            next
        }
        gap { print ".PP"; gap = 0 }
        { example(/^ / ? 1 : 0); print }'
}

commands=$("$program" --help | awk '/^$/ { listed = 0 } listed { print $1 } /^Commands:/ { listed = 1 }')
version=$("$program" --version)
{
    sed -e "s/@VERSION@/$version/" -e '/^@COMMANDS@$/,$d' "$template"
    for command in ${commands:?the help lists no commands}; do
        "$program" "$command" --help | help_as_roff
    done
    sed '1,/^@COMMANDS@$/d' "$template"
} >"$output.new"
mv "$output.new" "$output"
