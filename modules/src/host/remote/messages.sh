# Messages to the controller. Each is a line that starts with `sp_mark`, a secret that is set first.

sp_say() { printf '\001%s %s\n' "$sp_mark" "$*"; }

# Ends the answer to a request, on both streams.
sp_end() { sp_say end >&2; sp_say end "$@"; }

# Prints $1 and ends the answer, for a request that succeeded and wrote nothing to stderr.
sp_done() { printf '%s\001%s done\n' "$1" "$sp_mark"; }
