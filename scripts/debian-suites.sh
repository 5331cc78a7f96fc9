# shellcheck shell=bash
# For scripts that take packages from other Debian suites than the system's. They define `fail`.

# Prints the address from which the system's apt takes the archive `debian` or `debian-security`.
debian_mirror() {
  local addresses
  # shellcheck disable=SC2016 # apt fills it in.
  addresses=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Identifier: Packages') &&
    grep -m 1 "/$1/\$" <<<"$addresses"
}

# Sets $apt to the options for lists of our own in the current folder, of these suites on the
# system's Debian mirror.
use_suites() {
  local mirror suite
  mirror=$(debian_mirror debian) || fail "this comes from Debian, and apt has no Debian mirror"
  for suite in "$@"; do echo "deb $mirror $suite main"; done >sources.list
  mkdir -p lists/partial archives/partial
  touch status
  # No settings of the system's that run commands or hold packages back.
  printf '#clear %s;\n' APT::Update::{Pre-Invoke,Post-Invoke,Post-Invoke-Success} \
    APT::Default-Release >apt.conf
  apt=(-c "$PWD/apt.conf" -oAPT::Sandbox::User="$(id -un)" -oAcquire::Languages=none
    -oDir::Etc::{SourceParts,Preferences,PreferencesParts}"=/dev/null"
    -oDir::Etc::SourceList="$PWD/sources.list" -oDir::State="$PWD" -oDir::State::Lists="$PWD/lists"
    -oDir::State::status="$PWD/status" -oDir::Cache="$PWD" -oDir::Cache::pkgcache=packages.bin)
  apt-get "${apt[@]}" -qq update
}
