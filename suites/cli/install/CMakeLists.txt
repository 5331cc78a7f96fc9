# perfrig as another project gets it. Each test is a function of the script.
function(perfrig_add_install_test name label)
  add_test(NAME Install.${name}
           COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/install_test.sh" ${name} "${PROJECT_BINARY_DIR}")
  # A library built with sanitizers links only into programs built with them.
  set_tests_properties(Install.${name} PROPERTIES LABELS ${label} TIMEOUT 1200 SKIP_RETURN_CODE 77
                       ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER};CXXFLAGS=${CMAKE_CXX_FLAGS}")
endfunction()

perfrig_add_install_test(ExamplePassesAgainstTheInstalledPackage cli)
perfrig_add_install_test(ExamplePassesAgainstTheGitUrl cli)
perfrig_add_install_test(GatesPassFailAndSkip cli)
perfrig_add_install_test(DebianPackageRunsOutsideTheCheckout cli)
perfrig_add_install_test(GitUrlBuildsTheProgramForAGate nightly)
