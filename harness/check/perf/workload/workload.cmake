# Builds the checks' workload and embeds it in perfrig_harness.
#
# It takes none of the build's flags: the checks depend on its symbols, its inlining and its DWARF,
# which names a folder that does not exist, and a sanitizer would change its page faults.
enable_language(C)

#   perfrig_embed_workload(TARGET [LINK_OPTION...])
function(perfrig_embed_workload target)
  set(folder "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  set(sources handshakes.c main.c surroundings.c targets.c work.c)
  list(APPEND sources bursts.c profile.c profile_programs.c)
  set(inputs ${sources} bursts.h profile.h workload.h)
  list(TRANSFORM inputs PREPEND "${folder}/")
  set(program "${CMAKE_CURRENT_BINARY_DIR}/${target}_workload")
  file(REAL_PATH "${folder}" real_folder)
  add_custom_command(OUTPUT "${program}" DEPENDS ${inputs}
    COMMAND "${CMAKE_COMMAND}" -E env --unset=PWD "${CMAKE_C_COMPILER}" ${CMAKE_C_COMPILER_ARG1}
            -std=gnu11 -D_GNU_SOURCE -pthread -O1 -gdwarf-4 -fno-omit-frame-pointer
            "-fdebug-prefix-map=${real_folder}=/perfrig/moved/away" -Wall -Wextra -Wconversion
            $<$<BOOL:${PERFRIG_WERROR}>:-Werror> ${sources} ${ARGN} -o "${program}"
    WORKING_DIRECTORY "${folder}" COMMAND_EXPAND_LISTS VERBATIM)
  perfrig_embed_built(${target} check_workload "${program}")
endfunction()

perfrig_embed_workload(perfrig_harness)
perfrig_embed(perfrig_harness check_workload_source "${CMAKE_CURRENT_LIST_DIR}/work.c")
