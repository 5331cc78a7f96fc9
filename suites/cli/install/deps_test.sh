#!/bin/bash
# scripts/deps on a machine whose PATH has only what a test puts there.
# shellcheck disable=SC2016 # The stubs expand their own variables.
# shellcheck source=suites/cli/install/common.sh
. "$(dirname "$0")/common.sh"

mkdir bin
ln -s "$(type -P env)" "$(type -P ln)" "$(type -P true)" bin/
cp "$root/scripts/deps" .
cat >list <<'END'
# purpose debian provides fedora ubuntu
build libc6-dev <stdio.h> glibc-devel
build bash /b?n/bash bash
build the-tool the-tool tool-devel
extra libabsent-dev <absent/absent.h> -
renamed old|new old|new|other newest other
END

add_program() { install /dev/stdin "bin/$1" <<<"#!/bin/bash"$'\n'"$2"; }

# An apt that has these packages, each with a program of its name. Like the real one, it installs
# nothing if it lacks one.
add_apt() {
  add_program apt-get "offered=' $* '"'
    [[ $* == *--simulate* ]] || echo "$*" >>log
    [[ $* == *install* ]] || exit 0
    packages=$* && packages=${packages##*--no-install-recommends}
    for package in $packages; do [[ $offered == *" $package "* ]] || exit 100; done
    [[ $* == *--simulate* ]] || for package in $packages; do ln -s true bin/$package; done'
}

add_sudo() { add_program sudo 'echo "sudo $*" >&2; [ "$1" != -n ] || shift; '"${1:-}"' exec "$@"'; }

# Never as root, so that it needs sudo.
deps() {
  local user=()
  if [ "$EUID" = 0 ]; then
    chown -R 65534 .
    user=(setpriv --reuid=65534 --regid=65534 --clear-groups)
  fi
  "${user[@]}" env PATH=bin PERFRIG_PACKAGES=list ./deps "$@"
}

DepsNamesWhatIsMissingForEachDistribution() {
  exits_with 1 deps build renamed --optional extra
  diff - said <<'END'
These are missing:
  the-tool: the-tool in Debian and Ubuntu, tool-devel in Fedora
  old or new or other: old or new in Debian, other in Ubuntu, newest in Fedora
  <absent/absent.h> (optional): libabsent-dev in Debian and Ubuntu, no known package in Fedora
Install them with this system's package manager, or from their sources.
END
  exits_with 0 deps --optional extra
  exits_with 2 deps biuld

  add_program dnf 'echo "$*" >>log'
  exits_with 1 deps build renamed extra
  expect said '^As root, run: dnf install tool-devel newest$'
  [ ! -e log ]
}

DepsInstallsOnlyWhatIsMissingAndSaysSoBeforeSudo() {
  add_apt the-tool
  add_sudo
  exits_with 0 deps build
  head -n 1 said >first
  expect first '^Installing with sudo apt-get: the-tool$'
  expect said '^sudo -n .* install -y --no-install-recommends the-tool$'
  rm log
  exits_with 0 deps build
  [[ ! -s said && ! -e log ]]
}

DepsInstallsTheRestWhenOnePackageIsLacking() {
  add_apt the-tool
  add_sudo
  exits_with 0 deps build --optional extra
  expect said '^apt does not offer libabsent-dev'
  rm bin/the-tool
  exits_with 1 deps extra build
  [ -e bin/the-tool ]
}

DepsTakesTheNameThatThisReleaseHas() {
  add_sudo
  for name in old new other; do
    add_apt $name
    exits_with 0 deps renamed
    expect said "install -y --no-install-recommends $name\$"
    rm bin/$name
  done
}

DepsSaysWhatToRunWhenItMayNotInstall() {
  add_apt the-tool new
  exits_with 1 deps build renamed
  expect said '^As root, run: apt-get install the-tool new$'
  reject said libc6-dev

  # A refusal is taken the first time.
  add_sudo 'exit 1;'
  exits_with 1 deps build renamed
  expect said '^As root, run: apt-get install the-tool new$'
  [[ $(grep -c '^sudo' said) = 1 && ! -e log ]]
}

EveryPackageHasItsColumns() {
  awk '!/^#/ && (NF < 4 || NF > 5)' "$root/scripts/packages.txt" >malformed
  reject malformed .
}

"$1"
