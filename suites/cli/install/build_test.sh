#!/bin/bash
# scripts/build on a project with nothing to compile.
# shellcheck source=suites/cli/install/common.sh
. "$(dirname "$0")/common.sh"

mkdir scripts
cp "$root/scripts/build" scripts/
printf '%s\n' 'cmake_minimum_required(VERSION 3.25)' 'project(empty NONE)' >CMakeLists.txt

write_preset() {
  cat >CMakePresets.json <<END
{"version": 3, "configurePresets": [
  {"name": "release", "generator": "Ninja", "binaryDir": "build", "cacheVariables": {"FLAG": "$1"}}]}
END
}

AChangedPresetReachesAnExistingBuild() {
  write_preset old
  PERFRIG_WERROR=ON scripts/build release configure
  touch -d '1 minute ago' build/CMakeCache.txt
  write_preset new
  PERFRIG_WERROR='' scripts/build release configure
  expect build/CMakeCache.txt '^FLAG:.*=new$'
  expect build/CMakeCache.txt '^PERFRIG_WERROR:.*=ON$'
}

"$1"
