# CPack runs this on the files that it is about to pack. CMake makes folders under the packager's
# umask, whatever CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS says.
execute_process(COMMAND chmod -R go=rX "${CPACK_TEMPORARY_DIRECTORY}" COMMAND_ERROR_IS_FATAL ANY)
