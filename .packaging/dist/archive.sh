#!/bin/sh
# archive.sh TREE OUT: adds to an installed runner the libraries that its programs link, with their notices, and writes
# OUT/runner.tar.gz and OUT/install.sh. Each program must look for them in libexec/tailmark/lib.
set -eu
export LC_ALL=C
umask 022
here=$(dirname "$0")
tree=$1
out=$2
libraries=$tree/libexec/tailmark/lib
notices=$tree/share/doc/tailmark

strip --strip-debug "$tree/lib/libtailmark.a" "$tree/libexec/tailmark/c/libtailmark.a"
strip "$tree"/libexec/tailmark/tailmark-* "$tree"/libexec/tailmark/python/tailmark/*.so

# The machine that runs it has its own glibc, and the zlib that its libcurl was built for.
needed=$(ldd "$tree/bin/tailmark" "$tree"/libexec/tailmark/tailmark-* | sed -n 's/.* => \(\/[^ ]*\) .*/\1/p' |
    grep -vE '/(lib(c|m|dl|rt|pthread|z)\.so|ld-linux)[^/]*$' | sort -u)
mkdir -p "$libraries" "$out"
# shellcheck disable=SC2086 # a list of paths
install -m 644 -t "$libraries" $needed

# Each library's notices are those of its package. Asking dpkg who owns a file takes longer than all the rest.
cat "$here/NOTICE.txt" >>"$notices/NOTICE.txt"
names=$(for file in $needed libexpat.a libiberty.a libc.a; do echo "${file##*/}"; done)
owned=$(grep -sF "$names" /var/lib/dpkg/info/lib*.list | sed 's|^[^ ]*/info/||' || true)
for name in $names; do
    package=$(echo "$owned" | sed -n "s|^\([^/]*\)\.list:.*/$name\$|\1|p" | head -n 1)
    copyright=/usr/share/doc/${package%:*}/copyright
    if [ -n "$package" ] && [ -f "$copyright" ]; then
        install -D -m 644 "$copyright" "$notices/notices/${package%:*}"
        echo "$package"
    else
        echo "  the archive lacks the notices of $name, which no Debian package has: add them before you hand it out" >&2
    fi
done >"$out/packages"
# shellcheck disable=SC2016 # dpkg-query fills these in
sort -u "$out/packages" | xargs -r dpkg-query -W -f '  ${Package}: ${source:Package} ${source:Version}\n' >>"$notices/NOTICE.txt"
rm "$out/packages"
grep -rhos '/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]' "$notices/notices" | sort -u | while read -r licence; do
    [ ! -f "$licence" ] || install -m 644 -t "$notices/notices" "$licence"
done

glibc=$(find "$tree" -type f \( -perm -100 -o -name '*.so*' \) -exec objdump -p {} + |
    sed -n 's/.* GLIBC_\([0-9.]*\)$/\1/p' | sort -V | tail -n 1)
tar -C "$tree" --sort=name --owner=0 --group=0 --numeric-owner --mtime="@${SOURCE_DATE_EPOCH:-$(date +%s)}" \
    -I 'gzip -4n' -cf "$out/runner.tar.gz" bin include lib libexec share
sed -e "s/@MACHINE@/$(uname -m)/" -e "s/@GLIBC@/$glibc/" \
    -e "s/@SHA256@/$(sha256sum <"$out/runner.tar.gz" | cut -d ' ' -f 1)/" "$here/install.sh" >"$out/install.sh"
