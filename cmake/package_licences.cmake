# CPack runs this to add the terms of the libraries that are linked into the program.
execute_process(COMMAND "${CMAKE_CURRENT_LIST_DIR}/../scripts/licences" "${CPACK_PERFRIG_MAP}"
                        "${CPACK_TEMPORARY_DIRECTORY}/usr/share/doc/perfrig/licences"
                COMMAND_ERROR_IS_FATAL ANY)
