#!/usr/bin/env bash
# Three hosts on a network of their own, 10.99.0.1 to 10.99.0.3, until stdin closes.
# It runs as the first process of new PID, mount and network namespaces, in a folder that has the keys.
# Each host has an sshd, and its own network, /etc and state folders. `admin` may use sudo freely, and `ann` with a password.
set -euo pipefail

if [[ ${1-} == node ]]; then
  number=$2
  mount -t tmpfs none /mnt
  for folder in /etc /var /home /usr/local; do
    mkdir -p "/mnt/upper$folder" "/mnt/work$folder"
    mount -t overlay none -o "lowerdir=$folder,upperdir=/mnt/upper$folder,workdir=/mnt/work$folder" "$folder"
  done
  for folder in /run /usr/local/bin /etc/ssh; do mount -t tmpfs -o mode=755 none "$folder"; done
  mkdir /run/sshd
  for program in $PROGRAMS; do
    touch "/usr/local/bin/${program##*/}"
    mount -o bind,ro "$program" "/usr/local/bin/${program##*/}"
  done
  hostname "node$number"
  echo "127.0.0.1 localhost node$number" >/mnt/hosts
  mount --bind /mnt/hosts /etc/hosts
  for user in admin ann; do useradd -l -m -N -s /bin/sh -p '*' $user; done
  echo ann:ann-secret | chpasswd -c SHA256
  printf 'Defaults timestamp_timeout=0, !fqdn\nroot ALL=(ALL) ALL\nadmin ALL=(ALL) NOPASSWD: ALL\nann ALL=(ALL) ALL\n' >/etc/sudoers

  ip link add name eth0 type veth peer name "node$number" netns 1
  nsenter --target 1 --net ip link set "node$number" master switch up
  ip address add "10.99.0.$number/24" dev eth0
  ip link set eth0 up
  ip link set lo up
  install -m 600 host /etc/ssh/key
  install -m 644 user.pub /etc/ssh/authorized
  exec /usr/sbin/sshd -f /dev/null -h /etc/ssh/key -o AuthorizedKeysFile=/etc/ssh/authorized -o PermitRootLogin=yes
fi

ip link add name switch type bridge
ip address add 10.99.0.254/24 dev switch
ip link set switch up
for number in 1 2 3; do unshare --net --mount --uts "$0" node $number </dev/null; done
echo ready
read -r _ || true
