find_package(GTest REQUIRED)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)
include(GoogleTest)

set(PERFRIG_TESTS_FROM "" CACHE PATH
    "A finished Release build, whose compiled tests are linked with this build's code")

# A test's seconds. Unoptimised and with a sanitizer, a run takes several times as long.
set(limit 1200)
if(CMAKE_BUILD_TYPE STREQUAL "Release")
  set(limit 300)
endif()

add_library(perfrig_test_support STATIC)
perfrig_sources(perfrig_test_support support)
target_link_libraries(perfrig_test_support
  PUBLIC perfrig_harness GTest::gmock GTest::gtest_main "${RAPIDCHECK_LIBRARY}")
target_compile_definitions(perfrig_test_support PRIVATE PERFRIG_TEST_SECONDS=${limit}
  PERFRIG_SOURCE_DIR="${PROJECT_SOURCE_DIR}" PERFRIG_PROGRAM="${PROJECT_BINARY_DIR}/perfrig")
target_compile_definitions(perfrig_test_support PUBLIC PERFRIG_RELEASE_BUILD=$<CONFIG:Release>)

if(NOT PERFRIG_TESTS_FROM)
  # GCC takes a precompiled header only with the flags that made it: those of a test program.
  file(CONFIGURE OUTPUT test_headers.cpp CONTENT "")
  add_library(perfrig_test_headers OBJECT "${CMAKE_CURRENT_BINARY_DIR}/test_headers.cpp")
  perfrig_sources(perfrig_test_headers)
  target_link_libraries(perfrig_test_headers PRIVATE perfrig_test_support)
  target_compile_options(perfrig_test_headers PRIVATE -O0)
  perfrig_precompile(perfrig_test_headers <gmock/gmock.h>)
endif()

# Makes the program TARGET of the tests in FOLDER.
function(perfrig_test_program target folder)
  add_executable(${target})
  target_link_libraries(${target} PRIVATE perfrig_test_support)
  if(PERFRIG_TESTS_FROM)
    file(READ "${PERFRIG_TESTS_FROM}/suites/objects/Release/${target}" objects)
    target_sources(${target} PRIVATE ${objects})
    return()
  endif()
  perfrig_sources(${target} "${folder}")
  # Optimising the tests' own code takes longer than it saves.
  target_compile_options(${target} PRIVATE -O0)
  target_precompile_headers(${target} REUSE_FROM perfrig_test_headers)
  file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/suites/objects/$<CONFIG>/${target}"
       CONTENT "$<TARGET_OBJECTS:${target}>")
endfunction()

# Each folder LABEL/TOPIC is one program, LABEL_TOPIC, whose tests carry that CTest label. A folder
# with a CMakeLists.txt of its own registers itself.
file(GLOB folders CONFIGURE_DEPENDS LIST_DIRECTORIES true RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}"
     unit/* regression/* host/* cli/* guest/* nightly/* bench/*)
if(PERFRIG_TESTS_FROM)
  # These would judge this build's times as the release's.
  list(FILTER folders EXCLUDE REGEX "^(nightly|bench)/")
endif()
foreach(folder IN LISTS folders)
  if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt")
    add_subdirectory("${folder}")
    continue()
  endif()
  cmake_path(GET folder PARENT_PATH label)
  string(MAKE_C_IDENTIFIER "${folder}" target)
  perfrig_test_program(${target} "${folder}")
  if(NOT label MATCHES "unit|regression")
    add_dependencies(${target} perfrig)
  endif()
  set(properties LABELS ${label} TIMEOUT ${limit})
  if(label STREQUAL "nightly")
    set(properties LABELS ${label} TIMEOUT 3600)
  endif()
  if(label MATCHES "host|nightly")
    # These count machine-wide interrupts or take times.
    list(APPEND properties RUN_SERIAL TRUE)
  endif()
  gtest_discover_tests(${target} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                       PROPERTIES ${properties})
endforeach()

add_dependencies(guest_faults guest_inside)
if(TARGET nightly_guests)
  add_dependencies(nightly_guests guest_inside)
endif()
