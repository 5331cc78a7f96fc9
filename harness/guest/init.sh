#!/perfrig/busybox sh
# shellcheck shell=dash
# A guest's first process. It runs the steps, and answers the host on the last serial port with
# records, each a line "KIND SIZE" and then SIZE bytes. The host ends the guest.
set -e
export PATH=/perfrig/bin:/bin HOME=/root
/perfrig/busybox --install -s /bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
ln -s /proc/self/fd /dev/fd
mount -t cgroup2 cgroup2 /sys/fs/cgroup || true
mount -t tracefs tracefs /sys/kernel/tracing || true
# shellcheck disable=SC3045 # BusyBox has -H.
ulimit -Hn 1048576

# The kernel passes its unknown arguments on as variables.
exec 3<>"/dev/${PERFRIG_PORT:?}"
stty raw -echo clocal <&3

say() { printf '%s %d\n%s' "$1" "${#2}" "$2" >&3; }

send() {
  if [ -f "$2" ]; then
    # A process that the step left behind may still be writing.
    cp "$2" /perfrig/sending
    echo "$1 $(stat -c %s /perfrig/sending)" >&3
    cat /perfrig/sending >&3
    rm "$2"
  else
    say absent ''
  fi
}

run() {
  status=0
  "$@" </dev/null >/perfrig/out 2>/perfrig/err 3>&- || status=$?
  send out /perfrig/out
  send err /perfrig/err
}

finish() { say status "$status"; }

say booted ''
# shellcheck disable=SC1091 # Written for each job.
. /perfrig/steps
while true; do sleep 60; done
