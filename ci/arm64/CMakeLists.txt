# lib/ and its host tests as one static program, for a machine that has none of our other libraries.
cmake_minimum_required(VERSION 3.25)
project(perfrig_host_tests LANGUAGES C CXX)

cmake_path(SET root NORMALIZE "${PROJECT_SOURCE_DIR}/../..")
add_subdirectory("${root}" perfrig)
add_subdirectory(/usr/src/googletest googletest EXCLUDE_FROM_ALL)

file(GLOB sources CONFIGURE_DEPENDS
     "${root}/suites/host/counting/*.cpp" "${root}/suites/host/pmu/*.cpp" "${root}/harness/system/*.cpp"
     "${root}/harness/check/machine/hardware/*.cpp")
# These two need libraries.
list(FILTER sources EXCLUDE REGEX "/harness/system/(csv|unicode)\\.cpp$")
file(GLOB rules CONFIGURE_DEPENDS "${root}/harness/check/machine/*_rules.cpp"
     "${root}/harness/check/machine/quirks.cpp")
list(APPEND workloads judges.cpp rules.cpp workloads.cpp)
list(TRANSFORM workloads PREPEND "${root}/harness/check/machine/")
add_executable(host_tests ${sources} ${workloads} "${root}/harness/check/framework/judgement.cpp"
               "${root}/harness/compare/probes/pinning.cpp"
               "${root}/suites/support/figures.cpp" "${root}/suites/support/rights.cpp"
               "${root}/suites/support/skips.cpp" ${rules})
target_include_directories(host_tests PRIVATE "${root}")
target_compile_definitions(host_tests PRIVATE FMT_HEADER_ONLY)
# What the tests never call may then refer to the rest of the harness.
target_compile_options(host_tests PRIVATE -ffunction-sections -fdata-sections)
target_link_libraries(host_tests PRIVATE perfrig::perfrig gmock gtest_main -static -Wl,--gc-sections)
