# The "fuzz" preset has the flags; ci/fuzz builds and runs this.

# Instrumented code is slow to compile, so only what the targets reach is built. The linker names
# what a new target lacks.
set(folders "system|statistics|results|report|snapshots|sim|track|check/framework")
set(files "history_text|known_list|script_header|perf_data|machine_tree")
string(APPEND files "|generated/(printed|findings|features|feature_conflicts)")
get_target_property(sources perfrig_harness SOURCES)
list(FILTER sources INCLUDE REGEX "/harness/((${folders})/[^/]*|.*/(${files})\\.cpp)$")
set_target_properties(perfrig_harness PROPERTIES SOURCES "${sources}")

add_executable(fuzzer)
perfrig_sources(fuzzer "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(fuzzer PRIVATE perfrig_harness -fsanitize=fuzzer)
