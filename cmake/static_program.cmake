# perfrig_static, for scripts/bundle: the program's own objects, linked again so that neither it nor
# the checks' workload needs a shared library. There is no such target without static libraries.
block()
  get_target_property(archives perfrig_harness LINK_LIBRARIES)
  list(FILTER archives INCLUDE REGEX "\\.a$|^-Wl,--gc-sections$")
  if(NOT "-Wl,--gc-sections" IN_LIST archives)
    return()
  endif()

  add_executable(perfrig_static EXCLUDE_FROM_ALL $<TARGET_OBJECTS:perfrig>
                 "${CMAKE_CURRENT_LIST_DIR}/fmt_library.cpp")
  perfrig_embed_workload(perfrig_static -static-pie)
  target_compile_features(perfrig_static PRIVATE cxx_std_20)
  target_include_directories(perfrig_static SYSTEM PRIVATE
                             $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
  # By their files, since the targets would bring the shared fmt with them.
  target_link_libraries(perfrig_static PRIVATE $<TARGET_FILE:perfrig_harness>
                        $<TARGET_FILE:perfrig_lib> ${archives} -pthread)
  add_dependencies(perfrig_static perfrig)
  # The list of inputs says whose licences go with the program.
  target_link_options(perfrig_static PRIVATE -static -s
                      "LINKER:-Map=${CMAKE_CURRENT_BINARY_DIR}/perfrig_static.map")
endblock()
