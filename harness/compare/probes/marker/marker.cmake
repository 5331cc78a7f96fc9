# Builds the marker and embeds it in perfrig_harness.
#
# It takes none of the build's flags, since it runs inside programs that have no sanitizer's
# runtime.
enable_language(C)
block()
  set(folder "${CMAKE_CURRENT_LIST_DIR}")
  set(library "${CMAKE_CURRENT_BINARY_DIR}/marker.so")
  add_custom_command(OUTPUT "${library}" DEPENDS "${folder}/marker.c" "${folder}/log.h"
    COMMAND "${CMAKE_C_COMPILER}" ${CMAKE_C_COMPILER_ARG1} -std=gnu11 -D_GNU_SOURCE -U_FORTIFY_SOURCE
            -O2 -s -shared -fPIC -ftls-model=initial-exec -Wl,-z,now -Wall -Wextra -Wconversion
            $<$<BOOL:${PERFRIG_WERROR}>:-Werror> marker.c -o "${library}"
    WORKING_DIRECTORY "${folder}" COMMAND_EXPAND_LISTS VERBATIM)
  perfrig_embed_built(perfrig_harness marker "${library}")
endblock()
