# This runs on the other host, in any POSIX shell. $1 is this text, or is empty once sudo has started it again.
#
# It is sent as one line inside single quotes, through a login shell that may be csh or fish. So each command
# ends in a semicolon, and there is no single quote, backslash or exclamation mark before a word. Comments are left out.
#
# It tells how far it is on standard error. All that the user typed comes on standard input, as data.
# When standard input ends, for whatever reason, so does the capture.

tell() { echo "rmqsniff-remote: $*" >&2; };

# Where date has no fractions, the moment at which the second changes is just as good.
clock() {
	now=$(date +%s%N);
	[ ${#now} = 19 ] && return;
	now=$(date +%s) || return;
	while [ "$(date +%s)" = "$now" ]; do :; done;
	now=$((now + 1))000000000;
};

# Each line that comes during a capture asks tcpdump for its count of drops. rmqsniff ignores the signal.
attempt() {
	command -v "$1" >/dev/null || return;
	found=yes;
	tell trying "$1";
	"$@" </dev/null 3<&- &
	capture=$! ;
	{ while read -r beat; do kill -USR1 $capture; done; kill $capture; } <&3 >/dev/null 2>&1 &
	watcher=$! ;
	wait $capture;
	status=$?;
	kill $watcher 2>/dev/null;
	wait $watcher 2>/dev/null;
	tell ended $status;
	read -r verdict;
	[ "$verdict" = denied ] || [ "$verdict" = failed ] || exit $status;
	[ "$verdict" = denied ] && denied=yes;
};

PATH=${2:-$PATH:/usr/local/bin:/usr/sbin:/sbin};
LC_ALL=C;
export PATH LC_ALL;
found=;
denied=;
trap "" USR1;
exec 3<&0;

# A login script may have printed something, so this line marks where the capture begins.
[ -n "$1" ] && echo rmqsniff-remote: packets follow;
[ -n "$SSH_CONNECTION" ] && tell port "${SSH_CONNECTION##* }";
# A kubelet listens on port 10250.
grep -qs ":280A 0*:0000 0A" /proc/net/tcp /proc/net/tcp6 && tell node;
clock;
tell hello "$now";

read -r interface && read -r snaplen && read -r kibibytes && read -r modest && read -r filter || exit 0;
attempt rmqsniff -i "$interface" -s "$snaplen" -B "${kibibytes}KiB" ${modest:+-p} -q -w - -f "$filter";
attempt tcpdump -i "$interface" -s "$snaplen" -B "$kibibytes" ${modest:+-p} -n -U -w - "$filter";

if [ -z "$found" ]; then
	tell lacking;
elif [ -n "$denied" ] && [ -n "$1" ] && command -v sudo >/dev/null; then
	tell sudo;
	exec sudo -n sh -c "$1" sh "" "$PATH";
fi;
exit 1;
