#!/bin/bash
# perfrig as another project gets it: installed, fetched, or as a Debian package.
# shellcheck source=suites/cli/install/common.sh
. "$(dirname "$0")/common.sh"
export CMAKE_GENERATOR=Ninja

# Builds example/ with these CMake options, and runs its tests.
try_example() {
  cmake -S "$root/example" -B example -DCMAKE_DISABLE_FIND_PACKAGE_GTest=ON "$@"
  cmake --build example --parallel "$(nproc)"
  ctest --test-dir example --output-on-failure | tee results
  if grep -q 'counts .*Skipped' results; then skip "the example built, but this user may not count"; fi
  strace true 2>/dev/null || skip "the example built, but its gate needs strace"
  # The gate is a `perfrig compare`.
  expect results 'affinity-adds-no-calls \.+ *Passed'
  expect example/perfrig-reports/affinity-adds-no-calls/run.json '"syscalls"'
}

# The main job, by the program at PATH.
compares_strategies() {
  "$1" compare --on sim --cpus 2 --events 4 --json run.json
  "$1" report run.json --html report.html
  expect report.html '>affinity<'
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

ProjectsThatAskForAnEarlierVersionFindIt() {
  cmake --install "$build" --prefix "$scratch/prefix" >/dev/null
  expect prefix/share/doc/perfrig/LICENSE '^MIT License$'
  mkdir project
  cat >project/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.25)
project(versions LANGUAGES NONE)
foreach(version IN ITEMS 0.1 0.2 0.99 1.0)
  find_package(perfrig ${version} QUIET PATHS "${PREFIX}" NO_DEFAULT_PATH)
  message("${version}: ${perfrig_FOUND}")
endforeach()
END
  exits_with 0 cmake -S project -B versions -DPREFIX="$scratch/prefix"
  for line in '0.1: 1' '0.2: 1' '0.99: 0' '1.0: 0'; do expect said "^$line$"; done
}

ProgramBuildsWithPkgConfigAfterAMove() {
  local flags
  need pkg-config
  cmake --install "$build" --prefix "$scratch/first" >/dev/null
  mv first 'the prefix'
  PKG_CONFIG_LIBDIR=$(dirname "$(find "$scratch/the prefix" -name perfrig.pc)")
  export PKG_CONFIG_LIBDIR
  pkg-config --atleast-version=0.2 perfrig
  cat >main.cpp <<'END'
#include <perfrig/cpumap/cpu_map.h>
int main() { return static_cast<int>(perfrig::CpuMap::parse("0-3,8").size()); }
END
  # shellcheck disable=SC2162 # pkg-config writes a space with a backslash.
  read -a flags <<<"${CXXFLAGS:-} $(pkg-config --cflags --libs perfrig)"
  "$CXX" -std=c++20 main.cpp "${flags[@]}" -o program
  exits_with 5 ./program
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
  compares_strategies example/_deps/perfrig-build/perfrig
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
  for package in strace libc6; do expect depends $package; done
  dpkg-deb --extract package/*.deb files
  # Each of these is either linked in or a dependency.
  ldd files/usr/bin/perfrig >shared
  for library in libarchive libfmt libpugixml libsqlite libstdc; do
    if grep -q $library shared; then expect depends $library; fi
  done
  expect files/usr/share/doc/perfrig/copyright 'The perfrig authors$'
  expect files/usr/share/doc/perfrig/licences/README '^libcli11-dev '
  expect "$(find files -name perfrig.pc)" '^Name: perfrig$'
  expect files/usr/share/man/man1/perfrig.1 '^\.SS perfrig compare'
  expect files/usr/share/bash-completion/completions/perfrig '^complete .* perfrig$'
  expect files/usr/share/perfrig/machines/zen4.txt '^perfrig-snapshot 1$'

  PATH=$scratch/files/usr/bin:$PATH
  compares_strategies perfrig
  perfrig track add run.json --db history.db
  perfrig machine show
}

"$1"
