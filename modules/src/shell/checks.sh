# The functions that a checked script calls. They are joined into one line, so that the script's own line numbers
# hold: every line here ends where `;` or a space may follow.
#
# _sp_file   where a failure is recorded: its status, then its site. Subshells have no other way to tell the script.
# _sp_on     empty in a function whose caller tests it; otherwise the flags of the place it was called from.
# _sp_call   what _sp_on becomes in the function that is about to be called.
# _sp_done   set when a block ran to its end, so that its status is that of a line which was already judged.
#
# Flags: p, stdout is a pipe; q, finding nothing is fine here; g, the command is a grep.
# Each function that the script calls returns the $? that it found.
_sp_on=- _sp_call= _sp_done=;

_sp_status() { return "$1"; };

_sp_ended() { set -- "$?"; _sp_done=1; return "$1"; };

# Stops if a failure has been recorded.
_sp_poll() {
    set -- "$?";
    if [ -n "$_sp_on" ] && [ -s "$_sp_file" ]; then IFS= read -r _sp_rc <"$_sp_file"; exit "$_sp_rc"; fi;
    return "$1";
};

# STATUS SITE FLAGS [COMMAND]. Records a failure and stops.
# Two things are excused only if the pipe's reader has really gone: curl's status 23, and the stale status that bash
# gives its EXIT trap when one of its own commands dies of SIGPIPE.
_sp_judge() {
    case $_sp_done:$1:$3 in 1:* | :0:* | :141:*p* | :1:*q*g) _sp_done=; return 0;; esac;
    case $3 in *p*)
        case $1:${4-} in 23:* | *:echo* | *:printf*) (trap '' PIPE; sleep 0.1; echo) 2>/dev/null || return 0;; esac;;
    esac;
    { printf '%s\n' "$1" "$2" >>"$_sp_file"; } 2>/dev/null || [ "$_sp_sub" = 0 ] || kill "$$";
    exit "$1";
};
_sp_sub=0;

# SITE FLAGS. Judges the line before it.
_sp_line() {
    set -- "$?" "$1" "$2";
    if [ -n "$_sp_on" ]; then _sp_judge "$1" "$2" "$_sp_on$3"; _sp_poll; fi;
    _sp_done= _sp_call=;
    return "$1";
};

# SITE FLAGS. Judges this subshell when it ends, however it does.
_sp_guard() {
    set -- "$?" "$1" "$2";
    _sp_sub=1;
    if [ -n "$_sp_on" ]; then trap "_sp_judge \"\$?\" $2 $_sp_on$3 \"\${BASH_COMMAND-}\"" EXIT; fi;
    return "$1";
};
