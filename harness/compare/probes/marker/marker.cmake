# Builds the marker and embeds it in perfrig_harness.
#
# It takes none of the build's flags, since it runs inside programs that have no sanitizer's
# runtime. It is made while configuring, like the other embedded files.
enable_language(C)
block()
  set(folder "${CMAKE_CURRENT_LIST_DIR}")
  set(library "${CMAKE_CURRENT_BINARY_DIR}/marker.so")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${folder}/marker.c" "${folder}/log.h")
  if(PERFRIG_WERROR)
    set(strict -Werror)
  endif()
  execute_process(
    COMMAND "${CMAKE_C_COMPILER}" ${CMAKE_C_COMPILER_ARG1} -std=gnu11 -D_GNU_SOURCE -U_FORTIFY_SOURCE
            -O2 -s -shared -fPIC -ftls-model=initial-exec -Wl,-z,now -Wall -Wextra -Wconversion
            ${strict} marker.c -o "${library}"
    WORKING_DIRECTORY "${folder}" COMMAND_ERROR_IS_FATAL ANY)
  perfrig_embed_bytes(perfrig_harness marker "${library}")
endblock()
