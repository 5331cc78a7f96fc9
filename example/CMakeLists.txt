cmake_minimum_required(VERSION 3.25)
project(perfrig_example LANGUAGES CXX)
enable_testing()

set(PERFRIG_GIT_URL "" CACHE STRING "Where to fetch perfrig; if empty, an installed one is used")
set(PERFRIG_GIT_TAG main CACHE STRING "The commit to fetch")
if(PERFRIG_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(perfrig GIT_REPOSITORY "${PERFRIG_GIT_URL}" GIT_TAG "${PERFRIG_GIT_TAG}")
  FetchContent_MakeAvailable(perfrig)
else()
  find_package(perfrig 0.1 REQUIRED)
endif()

add_executable(count-faults count_faults.cpp)
target_link_libraries(count-faults PRIVATE perfrig::perfrig)
add_test(NAME counts COMMAND count-faults)
set_tests_properties(counts PROPERTIES PASS_REGULAR_EXPRESSION "page-faults:u: [1-9]"
                                       SKIP_RETURN_CODE 77)

perfrig_add_comparison(NAME affinity-adds-no-calls
                       BEFORE count-faults grouped
                       AFTER count-faults affinity
                       OPTIONS --gate syscalls)

find_program(PERF perf)
if(PERF)
  perfrig_add_perf_check(NAME perf-counts-right PERF "${PERF}" ONLY group-read)
endif()
