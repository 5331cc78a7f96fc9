find_package(benchmark REQUIRED)

add_executable(bench_library)
perfrig_sources(bench_library "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(bench_library PRIVATE perfrig_test_support benchmark::benchmark)
add_dependencies(bench_library perfrig)

add_test(NAME bench_library COMMAND bench_library)
set_tests_properties(bench_library PROPERTIES LABELS bench RUN_SERIAL TRUE TIMEOUT 3600)
