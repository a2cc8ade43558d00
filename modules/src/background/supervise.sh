# Runs a job and records how it ended. The arguments are the job's folder, its time limit, a path to remove
# afterwards, the program that makes a process group, and then the command.
#
# The variables have a prefix because the command inherits any that were exported.
sp_job=$1 sp_seconds=$2 sp_leftover=$3 sp_detach=$4
shift 4

$sp_detach /bin/sh -c 'exec "$@"' sh "$@" <"$sp_job/stdin" >"$sp_job/stdout" 2>"$sp_job/stderr" &
sp_group=$!
cd /
$sp_detach /bin/sh -c '
    sleep "$1"; echo late >"$2/late"; kill -TERM "-$3"
    for second in 1 2 3 4 5; do kill -0 "-$3" && sleep 1; done; kill -KILL "-$3"' sh "$sp_seconds" "$sp_job" $sp_group &
sp_timer=$!

# The shell tells a signal from an exit status only by printing a notice.
wait $sp_group 2>"$sp_job/notice"
sp_status=$?
[ $sp_status -gt 128 ] && [ -s "$sp_job/notice" ] && sp_status=$((128 - sp_status))

if [ -s "$sp_job/late" ]; then wait $sp_timer; else kill -KILL $sp_timer; kill -KILL -$sp_timer; fi
[ -z "$sp_leftover" ] || rm -rf "$sp_leftover"
: >"$sp_job/stdin"
echo $sp_status >"$sp_job/status"
