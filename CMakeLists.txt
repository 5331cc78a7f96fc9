cmake_minimum_required(VERSION 3.25)
project(perfrig VERSION 0.2.0 LANGUAGES CXX
        DESCRIPTION "Test-and-validation harness for Linux perf tooling")

option(PERFRIG_BUILD_HARNESS "Build the perfrig program" ${PROJECT_IS_TOP_LEVEL})
option(PERFRIG_BUILD_TESTS "Build the test suites" ${PROJECT_IS_TOP_LEVEL})
option(PERFRIG_BUILD_FUZZERS "Build the libFuzzer targets; the fuzz preset has their flags" OFF)
option(PERFRIG_WERROR "Treat warnings as errors, as CI does" OFF)
option(PERFRIG_INSTALL "Make the rules for installing" ${PROJECT_IS_TOP_LEVEL})

include(cmake/targets.cmake)
include(cmake/gates.cmake)

add_subdirectory(lib)
if(PERFRIG_BUILD_HARNESS)
  add_subdirectory(harness)
  perfrig_precompile(perfrig_harness)
endif()
if(PERFRIG_BUILD_FUZZERS)
  add_subdirectory(suites/fuzz)
endif()
if(PERFRIG_BUILD_TESTS)
  include(CTest)
  add_subdirectory(suites)
endif()
if(PERFRIG_INSTALL)
  include(cmake/install.cmake)
endif()

# A project that fetches perfrig builds the program, and needs its dependencies, only once it adds
# a gate. This runs in that project's scope.
set_property(GLOBAL PROPERTY PERFRIG_BUILT_AS "${PROJECT_VERSION}" "${PROJECT_BINARY_DIR}")
function(_perfrig_add_harness)
  get_property(built_as GLOBAL PROPERTY PERFRIG_BUILT_AS)
  list(POP_FRONT built_as PROJECT_VERSION PROJECT_BINARY_DIR)
  set(PROJECT_SOURCE_DIR "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  add_subdirectory("${PROJECT_SOURCE_DIR}/harness" "${PROJECT_BINARY_DIR}/harness")
endfunction()
