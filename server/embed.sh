#!/bin/sh
# embed.sh TABLE BUILD FOLDER...: prints the C source of a table of the folders' files, each named from its folder on.
set -eu
table=$1
packed=$2/gzipped/$1
shift 2
rm -rf "$packed"
mkdir -p "$packed"
printf '%s\n' '#include "base/embedded.h"' \
    '#define INCLUDE(name, file) __asm__(".pushsection .rodata\n" #name ": .incbin \"" file "\"\n.byte 0\n.popsection"); extern const char name[] __attribute__((visibility("hidden")));'
rows=
index=0
for folder in "$@"; do
    for file in $(find "$folder" -type f | LC_ALL=C sort); do
        index=$((index + 1))
        gzipped=$packed/$index
        case $file in
        *.gz) : ;;
        *) gzip -9n <"$file" ;;
        esac >"$gzipped"
        echo "INCLUDE(data$index, \"$file\") INCLUDE(gzipped$index, \"$gzipped\")"
        rows="$rows{\"${folder##*/}${file#"$folder"}\", \"W/\\\"$(sha256sum <"$file" | cut -c1-20)\\\"\", data$index, $(wc -c <"$file"), gzipped$index, $(wc -c <"$gzipped")},
"
    done
done
printf 'const EmbeddedFile %s[] = {\n%s{0}};\n' "$table" "$rows"
