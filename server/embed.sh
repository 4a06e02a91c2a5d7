#!/bin/sh
# embed.sh BUILD: prints the C source of embedded_files, for the files of schema/ and BUILD/web/.
set -eu
build=$1
rm -rf "$build/gzipped"
mkdir -p "$build/gzipped"
printf '%s\n' '#include "base/embedded.h"' \
    '#define INCLUDE(name, file) __asm__(".pushsection .rodata\n" #name ": .incbin \"" file "\"\n.byte 0\n.popsection"); extern const char name[] __attribute__((visibility("hidden")));'
rows=
index=0
for file in $(find schema -type f | LC_ALL=C sort) $(find "$build/web" -type f | LC_ALL=C sort); do
    index=$((index + 1))
    gzipped=$build/gzipped/$index
    gzip -9n <"$file" >"$gzipped"
    echo "INCLUDE(data$index, \"$file\") INCLUDE(gzipped$index, \"$gzipped\")"
    rows="$rows{\"${file#"$build"/}\", \"W/\\\"$(sha256sum <"$file" | cut -c1-20)\\\"\", data$index, $(wc -c <"$file"), gzipped$index, $(wc -c <"$gzipped")},
"
done
printf 'const EmbeddedFile embedded_files[] = {\n%s{0}};\n' "$rows"
