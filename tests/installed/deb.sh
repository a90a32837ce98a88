#!/bin/sh
# Installs the .deb, has an ordinary user test it, and removes it.
# usage: unshare --mount --net deb.sh DEB PYTHON_FOLDER [PYTEST OPTIONS], from the project's folder
set -eu
deb=$1 environment=$2
shift 2
if [ "$(readlink /proc/self/ns/mnt)" = "$(readlink /proc/$PPID/ns/mnt)" ]; then
    echo "This would change the computer: run it through installer/check." >&2
    exit 1
fi

# From here on, each change to the system goes to memory and ends with this script.
mount -t tmpfs -o mode=755 none /mnt
mkdir /mnt/project /mnt/environment
mount --bind . /mnt/project
mount --bind "$environment" /mnt/environment
cp "$deb" /mnt/strongroom.deb
released=${STRONGROOM_TEST_RELEASED:-}
[ -z "$released" ] || cp "$released"/strongroom-*.deb /mnt/released.deb
cd /mnt/project
for folder in etc opt usr var; do
    mkdir /mnt/$folder /mnt/$folder.work
    mount -t overlay -o lowerdir=/$folder,upperdir=/mnt/$folder,workdir=/mnt/$folder.work none /$folder
done
mount -t tmpfs none /tmp
mkdir -m 1777 /tmp/.X11-unix
ip link set lo up
useradd --create-home --home-dir /mnt/home strongroom-check

mkdir -p /etc/strongroom
echo 'banner.text = "RESTRICTED"' > /etc/strongroom/policy.toml
check() {
    runuser -u strongroom-check -- env -i HOME=/mnt/home PATH=/usr/bin:/bin LANG=C.UTF-8 \
        PYTHONPATH=core:desktop:resources:installer PYTHONUSERBASE=/mnt/environment/wheels \
        HYPOTHESIS_STORAGE_DIRECTORY=/mnt/home/hypothesis \
        /mnt/environment/python/bin/python -m pytest -p no:cacheprovider "$@"
}
if [ -n "$released" ]; then
    dpkg --install /mnt/released.deb
    check tests/installed/test_deb_upgrade.py::test_before
fi
dpkg --install /mnt/strongroom.deb
[ -z "$released" ] || check tests/installed/test_deb_upgrade.py::test_after
echo 'library.allowed_sites = ["http://127.0.0.1:8080"]' >> /etc/strongroom/policy.toml
check tests/installed/test_deb.py "$@"

dpkg --purge strongroom
test ! -e /opt/strongroom
test ! -L /usr/bin/strongroom
test -s /etc/strongroom/policy.toml
test -s /mnt/home/.local/share/strongroom/app.db
echo "The package was removed. The policy and the user's data are still there."
