cmake_minimum_required(VERSION 3.25)
project(perfrig VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Test-and-validation harness for Linux perf tooling")

option(PERFRIG_BUILD_HARNESS "Build the perfrig program" ${PROJECT_IS_TOP_LEVEL})
option(PERFRIG_BUILD_TESTS "Build the test suites" ${PROJECT_IS_TOP_LEVEL})
option(PERFRIG_WERROR "Treat warnings as errors" ${PROJECT_IS_TOP_LEVEL})

include(cmake/targets.cmake)

add_subdirectory(lib)
if(PERFRIG_BUILD_HARNESS)
  add_subdirectory(harness)
endif()
if(PERFRIG_BUILD_TESTS)
  include(CTest)
  add_subdirectory(suites)
endif()
