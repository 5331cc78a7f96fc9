# Builds the checks' workload and embeds it in perfrig_harness.
#
# It takes none of the build's flags: the checks depend on its symbols, its inlining and its DWARF,
# which names a folder that does not exist, and a sanitizer would change its page faults. It is made
# while configuring, like the other embedded files, so that the lint needs no build.
enable_language(C)
block()
  set(folder "${CMAKE_CURRENT_LIST_DIR}")
  set(sources handshakes.c main.c surroundings.c targets.c work.c)
  list(APPEND sources bursts.c profile.c profile_programs.c)
  set(program "${CMAKE_CURRENT_BINARY_DIR}/check_workload")
  foreach(source IN LISTS sources ITEMS bursts.h profile.h workload.h)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${folder}/${source}")
  endforeach()
  file(REAL_PATH "${folder}" real_folder)
  if(PERFRIG_WERROR)
    set(strict -Werror)
  endif()
  execute_process(
    COMMAND "${CMAKE_COMMAND}" -E env --unset=PWD "${CMAKE_C_COMPILER}" ${CMAKE_C_COMPILER_ARG1}
            -std=gnu11 -D_GNU_SOURCE -pthread -O1 -gdwarf-4 -fno-omit-frame-pointer
            "-fdebug-prefix-map=${real_folder}=/perfrig/moved/away"
            -Wall -Wextra -Wconversion ${strict} ${sources} -o "${program}"
    WORKING_DIRECTORY "${folder}" COMMAND_ERROR_IS_FATAL ANY)
  perfrig_embed_bytes(perfrig_harness check_workload "${program}")
  perfrig_embed(perfrig_harness check_workload_source "${folder}/work.c")
endblock()
