# The "fuzz" preset instruments the library; ci/fuzz builds and runs these.
foreach(parser IN ITEMS cpu_list events metrics)
  add_executable(fuzz_${parser})
  perfrig_sources(fuzz_${parser} "${CMAKE_CURRENT_SOURCE_DIR}")
  target_compile_definitions(fuzz_${parser} PRIVATE PERFRIG_FUZZ_TARGET=${parser})
  target_include_directories(fuzz_${parser} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_link_libraries(fuzz_${parser} PRIVATE perfrig::perfrig -fsanitize=fuzzer)
endforeach()
