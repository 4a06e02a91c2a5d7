#!/bin/sh
# build.sh FOLDER VERSION: turns the trees installed in FOLDER/debian/PACKAGE into FOLDER/PACKAGE_VERSION_ARCH.deb.
set -eu
umask 022
here=$(realpath "$(dirname "$0")")
version=$2
if [ -z "${MAINTAINER-}" ] && ! MAINTAINER="$(git config user.name) <$(git config user.email || exit)>"; then
    MAINTAINER=$(git log -1 --format='%an <%ae>') ||
        { echo "A package names its maintainer: set MAINTAINER='NAME <ADDRESS>'" >&2 && exit 2; }
fi
: "${SOURCE_DATE_EPOCH:=$(date +%s)}"
export SOURCE_DATE_EPOCH

cd "$1"
{ head -n 1 "$here/control" && echo "Maintainer: $MAINTAINER" && tail -n +2 "$here/control"; } >debian/control
printf 'tailmark (%s) unstable; urgency=medium\n\n  * Version %s.\n\n -- %s  %s\n' "$version" "$version" \
    "$MAINTAINER" "$(date -R -d "@$SOURCE_DATE_EPOCH")" >debian/changelog

server=debian/tailmark-server
install -D -m 644 -t $server/lib/systemd/system "$here/tailmark-server.service"
install -D -m 600 "$here/tailmark-server.default" $server/etc/default/tailmark-server
install -D -m 755 -t $server/DEBIAN "$here/postinst" "$here/prerm" "$here/postrm"
echo /etc/default/tailmark-server >$server/DEBIAN/conffiles
strip --strip-debug debian/tailmark/usr/lib/libtailmark.a

for package in tailmark tailmark-server; do
    tree=debian/$package
    mkdir -p $tree/DEBIAN
    mv $tree/usr/share/zsh/site-functions $tree/usr/share/zsh/vendor-completions
    gzip -9n $tree/usr/share/man/man1/*
    gzip -9n <debian/changelog >$tree/usr/share/doc/$package/changelog.gz
    find $tree/usr -type f \( -perm -100 -o -name '*.so' \) -exec strip -R .comment --strip-unneeded {} +
    (cd $tree && find . -type f ! -path './DEBIAN/*' ! -path './etc/*' -printf '%P\n' | sort | xargs md5sum) \
        >debian/md5sums
    mv debian/md5sums $tree/DEBIAN/
    find $tree/usr -type f \( -name $package -o -name tailmark-sampler \) -perm -100 \
        -exec dpkg-shlibdeps -Tdebian/$package.substvars {} +
    # shellcheck disable=SC2016 # dpkg-query fills these in
    dpkg-gencontrol -p$package -P$tree -Tdebian/$package.substvars \
        -Vglibc:Source="$(dpkg-query -W -f '${source:Package} (= ${source:Version})' "libc6-dev:$(dpkg --print-architecture)")"
    dpkg-deb --root-owner-group --build $tree . >/dev/null
    echo "  package $1/$(echo ${package}_*.deb)"
done
