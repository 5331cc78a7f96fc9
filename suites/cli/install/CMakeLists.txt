# Adds each function NAME of SCRIPT as a test.
function(perfrig_add_install_tests script label)
  foreach(name IN LISTS ARGN)
    add_test(NAME Install.${name}
             COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/${script}" ${name} "${PROJECT_BINARY_DIR}")
    # A library built with sanitizers links only into programs built with them.
    set_tests_properties(Install.${name} PROPERTIES LABELS ${label} TIMEOUT 1200 SKIP_RETURN_CODE 77
                         ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER};CXXFLAGS=${CMAKE_CXX_FLAGS}")
  endforeach()
endfunction()

perfrig_add_install_tests(install_test.sh cli
  ExamplePassesAgainstTheInstalledPackage
  ProjectsThatAskForAnEarlierVersionFindIt
  ProgramBuildsWithPkgConfigAfterAMove
  ExamplePassesAgainstTheGitUrl
  GatesPassFailAndSkip
  DebianPackageRunsOutsideTheCheckout)
perfrig_add_install_tests(install_test.sh nightly GitUrlBuildsTheProgramForAGate)

perfrig_add_install_tests(deps_test.sh cli
  DepsNamesWhatIsMissingForEachDistribution
  DepsInstallsOnlyWhatIsMissingAndSaysSoBeforeSudo
  DepsInstallsTheRestWhenOnePackageIsLacking
  DepsTakesTheNameThatThisReleaseHas
  DepsSaysWhatToRunWhenItMayNotInstall
  EveryPackageHasItsColumns)

perfrig_add_install_tests(build_test.sh cli AChangedPresetReachesAnExistingBuild)

set(bundle_tests
  BundleHasTheLicencesOfWhatIsLinkedIn
  BundleRunsInAnEmptyRootWithoutRights
  BundleChecksInABusyBoxRootWithoutRights
  BundlesStaticWorkloadChangesNoVerdict)
perfrig_add_install_tests(bundle_test.sh nightly ${bundle_tests})
# They link in this build, and other work would disturb their checks.
list(TRANSFORM bundle_tests PREPEND Install.)
set_tests_properties(${bundle_tests} PROPERTIES RUN_SERIAL TRUE)
