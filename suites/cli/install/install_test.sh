#!/bin/bash
# Runs one of the tests below in a scratch folder.
#
#   install_test.sh TEST BUILD_FOLDER
set -euo pipefail
root=$(realpath "$(dirname "$0")/../../..")
build=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export CMAKE_GENERATOR=Ninja

need() {
  local program
  for program in "$@"; do
    command -v "$program" >/dev/null && continue
    printf '%s: Skipped\n%s is not installed\n' "$0" "$program"
    exit 77
  done
}

# Fails unless the file has a line that matches.
expect() {
  grep -qE -- "$2" "$1" && return
  echo "expected '$2' in:"
  cat "$1"
  return 1
}

# Builds example/ with these CMake options, and runs its tests.
try_example() {
  cmake -S "$root/example" -B example -DCMAKE_DISABLE_FIND_PACKAGE_GTest=ON "$@"
  cmake --build example --parallel "$(nproc)"
  ctest --test-dir example --output-on-failure | tee results
  expect results 'affinity-adds-no-calls \.+ *(Passed|\*\*\*Skipped)'
  if grep -q 'counts .*Skipped' results; then
    printf '%s: Skipped\nthe example built, but this user may not count\n' "$0"
    exit 77
  fi
}

# Commits the sources as they are now to a new repository, and sets $url to it.
publish() {
  need git
  mkdir repository
  tar -C "$root" --exclude=reports/out -c CMakeLists.txt cmake lib harness machines reports fixtures scripts |
    tar -x -C repository
  export GIT_CONFIG_GLOBAL=/dev/null
  git -C repository init --quiet --initial-branch=main
  git -C repository add .
  git -C repository -c user.name=test -c user.email= commit --quiet --message=Publish
  url=file://$scratch/repository
}

ExamplePassesAgainstTheInstalledPackage() {
  # Moved after installing, and to a path with a space.
  cmake --install "$build" --prefix "$scratch/first" >/dev/null
  mv first 'the prefix'
  try_example -DCMAKE_PREFIX_PATH="$scratch/the prefix"

  # The public headers need no private one, and none of our dependencies.
  cd 'the prefix/include'
  diff <(find perfrig -type f -printf '%P\n' | sort) <(grep -v '^#' "$root/lib/public_headers.txt" | sort)
  find perfrig -type f -printf '#include <%p>\n' | "$CXX" -std=c++20 -I. -M -x c++ - >"$scratch/used"
  if grep -E 'nlohmann|pegtl|/fmt/|boost' "$scratch/used"; then return 1; fi
}

ExamplePassesAgainstTheGitUrl() {
  publish
  try_example -DPERFRIG_GIT_URL="$url" -DPERFRIG_PROGRAM="$build/perfrig" \
    -DCMAKE_DISABLE_FIND_PACKAGE_CLI11=ON

  # Given no program, the gates bring in its target. Building that is left to the nightly test.
  cmake -S "$root/example" -B example -DPERFRIG_PROGRAM= -DCMAKE_DISABLE_FIND_PACKAGE_CLI11=OFF
  expect example/CTestTestfile.cmake '_deps/perfrig-build/perfrig" "compare"'
}

GitUrlBuildsTheProgramForAGate() {
  publish
  try_example -DPERFRIG_GIT_URL="$url"
}

GatesPassFailAndSkip() {
  cmake --install "$build" --prefix "$scratch/prefix" >/dev/null
  mkdir project
  cat >project/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.25)
project(gates LANGUAGES NONE)
enable_testing()
find_package(perfrig REQUIRED)
perfrig_add_comparison(NAME passes BEFORE "ls -l" AFTER sh -c "a; echo 'b c'" "$<1:d e>"
                       OPTIONS --commit 0 LABELS mine)
perfrig_add_comparison(NAME builds PERF /a "/b --no-affinity" OPTIONS --commit 0)
perfrig_add_perf_check(NAME fails PERF /a /b ONLY x y BASELINE old.json OPTIONS --commit 1)
perfrig_add_perf_check(NAME patch BEFORE /a AFTER /b CHECKS own KNOWN upstream SKIP x OPTIONS --commit 0)
perfrig_add_perf_check(NAME skips SELF OPTIONS --commit 77 TIMEOUT 60)
END
  # Stands in for perfrig: it shows its arguments, and exits with the last.
  cat >program <<'END'
#!/bin/bash
printf '[%s]' "$@"
echo
exit "${!#}"
END
  chmod +x program
  cmake -S project -B gates -DCMAKE_PREFIX_PATH="$scratch/prefix" -DPERFRIG_PROGRAM="$scratch/program"
  if ctest --test-dir gates --verbose >results; then return 1; fi
  expect results 'passes \.+ +Passed'
  expect results 'fails \.+\*+Failed'
  expect results 'skips \.+\*+Skipped'
  expect results "\[--before\]\[ls -l\]\[--after\]\['sh' '-c' 'a; echo '\"'\"'b c'\"'\"'' 'd e'\]"
  expect results '\[check\]\[--perf\]\[/a\]\[--perf\]\[/b\]\[--baseline\]\[/.*/project/old.json\]\[--only\]\[x,y\]'
  expect results '\[--before\]\[/a\]\[--after\]\[/b\]\[--checks\]\[/.*/project/own\]\[--known\]\[upstream\]\[--skip\]\[x\]'
  expect results '\[compare\]\[--perf\]\[/a\]\[--perf\]\[/b --no-affinity\]\[--gate\]\[syscalls,ipis\]'
}

DebianPackageRunsOutsideTheCheckout() {
  need dpkg-shlibdeps file
  (umask 077 && cpack --config "$build/CPackConfig.cmake" -B package)
  dpkg-deb --contents package/*.deb >contents
  if grep -v '^.rw.r..r' contents; then return 1; fi
  dpkg-deb --field package/*.deb Depends >depends
  for package in strace libarchive libfmt libpugixml libsqlite libstdc; do expect depends $package; done
  dpkg-deb --extract package/*.deb files
  expect files/usr/share/man/man1/perfrig.1 '^\.SS perfrig compare'
  expect files/usr/share/bash-completion/completions/perfrig '^complete .* perfrig$'
  expect files/usr/share/perfrig/machines/zen4.txt '^perfrig-snapshot 1$'

  PATH=$scratch/files/usr/bin:$PATH
  perfrig compare --on sim --cpus 2 --events 4 --json run.json
  perfrig report run.json --html report.html
  expect report.html '>affinity<'
  perfrig track add run.json --db history.db
  perfrig machine show
}

"$1"
