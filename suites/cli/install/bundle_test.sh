#!/bin/bash
# The self-contained download that scripts/bundle makes.
# shellcheck source=suites/cli/install/common.sh
. "$(dirname "$0")/common.sh"

# Unpacks it into the folder `bare`, and sets $name to its folder there.
unpack() {
  [[ ${CXXFLAGS:-} != *-fsanitize* ]] || skip "a program with sanitizers cannot be static"
  exits_with '0|77' env PERFRIG_BUILD="$build" "$root/scripts/bundle" download
  [ -d download ] || skip "$(tail -n 1 said)"
  name=perfrig-$("$build/perfrig" --version | cut -d ' ' -f 2)-linux-$(uname -m)
  mkdir bare
  tar -C bare -xf "download/$name.tar.gz"
  [ "$(ls bare)" = "$name" ]
}

# As nobody, where there is no other program than those that the test put there.
in_bare_root() { "$root/ci/in-root" bare --user 65534 "PATH=/$name/bin:/bin" perfrig "$@"; }

# Prints NAME RESULT for each check in a KTAP file.
results_in() { sed -nE 's/^ *(ok|not ok) [0-9]+ ([^#]*[^# ])( # (SKIP))?.*/\2: \1 \4/p' "$1"; }

BundleHasTheLicencesOfWhatIsLinkedIn() {
  unpack
  cd "bare/$name"
  expect LICENSE 'The perfrig authors'
  for package in libc6-dev libfmt-dev libseccomp-dev libelf-dev nlohmann-json3-dev zlib1g-dev; do
    expect licences/README "^$package +[a-z].* [0-9]"
    expect licences/$package.txt '[Cc]opyright'
  done
  expect licences/common-licenses/LGPL-2.1 'LESSER GENERAL PUBLIC'
}

BundleRunsInAnEmptyRootWithoutRights() {
  "$root/ci/in-root" . true 2>said || [ $? != 77 ] || skip "$(cat said)"
  unpack
  exits_with 0 in_bare_root compare --on sim --cpus 2,94 --events 4 --out /tmp/compare
  expect bare/tmp/compare/report.html '>affinity<'
  exits_with 0 in_bare_root machine show
  exits_with 0 in_bare_root simulate --machine zen4 --json /tmp/simulate.json -- \
    perfrig stat -a -e cycles -- perfrig --version
  expect said '[0-9] +cycles'
  expect bare/tmp/simulate.json '"ipis"'
}

BundleChecksInABusyBoxRootWithoutRights() {
  local busybox
  "$root/ci/in-root" . true 2>said || [ $? != 77 ] || skip "$(cat said)"
  busybox=$("$root/scripts/fetch-kernel" --arch "$(dpkg --print-architecture)" busybox) ||
    skip "there is no static BusyBox"
  unpack
  install -D "$busybox" bare/bin/busybox
  for applet in $(bare/bin/busybox --list); do [ -e "bare/bin/$applet" ] || ln -s busybox "bare/bin/$applet"; done

  # A failure would be 1, and a workload that cannot start 3.
  exits_with '0|77' in_bare_root check --self --ktap /tmp/check.ktap
  results_in bare/tmp/check.ktap >results
  cut -d : -f 2 results | sort | uniq -c
  expect results ': ok $'
  exits_with '0|1|77' in_bare_root machine verify --ktap /tmp/machine.ktap
  results_in bare/tmp/machine.ktap >results
  expect results ': ok $'
  exits_with 0 in_bare_root machine capture /tmp/machine.tar.gz
  exits_with 0 in_bare_root machine show /tmp/machine.tar.gz

  exits_with 77 in_bare_root compare --before true --after true --gate syscalls
  expect said 'strace is not installed'
}

BundlesStaticWorkloadChangesNoVerdict() {
  local perf
  perf=$("$root/scripts/fetch-perf" 7.3) || skip "there is no perf 7.3"
  unpack
  exits_with '0|1|77' "$build/perfrig" check --perf "$perf" --keep kept --ktap usual.ktap
  exits_with '0|1|77' "bare/$name/bin/perfrig" check --perf "$perf" --keep kept --ktap bundle.ktap
  results_in usual.ktap >usual
  expect usual ': ok $'
  results_in bundle.ktap | diff usual -
}

"$1"
