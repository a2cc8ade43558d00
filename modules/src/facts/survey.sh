# Prints what facts are made from, each part under a line `==> name <==`.
# Arguments: the groups to gather, the seconds that a slow step may take, and the folder of local facts.
groups=" $1 " seconds=$2 local_facts=$3
exec 2>/dev/null
LC_ALL=C PATH=$PATH:/usr/sbin:/sbin
export LC_ALL

part() { printf '\n==> %s <==\n' "$1"; }
files() { echo; head -v -c 4000000 "$@"; }
wanted() { case $groups in *" $1 "*) ;; *) return 1 ;; esac; }

dmi=/sys/class/dmi/id
files /etc/os-release /usr/lib/os-release /etc/debian_version /etc/redhat-release /etc/machine-id /etc/resolv.conf \
    /proc/self/status /proc/cmdline /proc/1/comm /proc/1/cgroup /proc/cpuinfo /proc/sys/crypto/fips_enabled \
    /proc/sys/kernel/version /sys/fs/selinux/enforce /etc/selinux/config /run/systemd/container \
    /etc/ssh/ssh_host_*_key.pub $dmi/product_* $dmi/sys_vendor $dmi/bios_*
part uname; system=$(uname -snrm); echo "$system"
part date; date '+%s %N %z %Z'
part user; user=$(id -un); getent passwd "$user" || grep "^$user:" /etc/passwd
part programs; for name in apt-get dnf5 dnf yum zypper apk pacman systemctl; do command -v $name; done
part paths
for path in /.dockerenv /run/.containerenv /run/systemd/system /run/ostree-booted /sbin/openrc /etc/init.d /proc/xen \
    /sys/kernel/security/apparmor; do
    [ -e $path ] && echo $path
done
set -- $system
set -- $(timeout "$seconds" getent ahostsv4 "$2")
part names; [ $# -gt 0 ] && timeout "$seconds" getent hosts "$1"

for path in "$local_facts"/*.fact; do
    [ -f "$path" ] || continue
    part "fact ${path##*/}"
    if [ -x "$path" ]; then timeout "$seconds" "$path" </dev/null; else cat "$path"; fi
done

if wanted hardware; then
    files /proc/meminfo /proc/uptime /proc/loadavg /proc/mounts
    set --
    while read -r device mount _; do
        case $device in /* | *:/*) set -- "$@" "$mount" ;; esac
    done </proc/mounts
    part space; timeout "$seconds" stat -f -c '%S %b %a %c %d %n' "$@"
fi

if wanted network; then
    files /sys/class/net/*/address /sys/class/net/*/mtu /sys/class/net/*/flags /sys/class/net/*/type \
        /sys/class/net/*/operstate /sys/class/net/*/uevent
    part addresses; ip -o address
    part route4; ip -4 route
    part route6; ip -6 route
fi
part end
