# What `cmake --install` and the Debian package hold.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/perfrig")

install(TARGETS perfrig_lib EXPORT library-targets INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(EXPORT library-targets NAMESPACE perfrig:: DESTINATION "${package_folder}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS lib/public_headers.txt)
file(STRINGS lib/public_headers.txt public_headers REGEX "^[a-z]")
foreach(header IN LISTS public_headers)
  cmake_path(GET header PARENT_PATH folder)
  install(FILES "lib/${header}" DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/perfrig/${folder}")
endforeach()

write_basic_package_version_file(perfrig-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/perfrig-config.cmake cmake/gates.cmake
              "${PROJECT_BINARY_DIR}/perfrig-config-version.cmake"
        DESTINATION "${package_folder}")

block()
  set(folder "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig")
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY "${folder}"
             OUTPUT_VARIABLE pc_to_headers)
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY "${folder}" OUTPUT_VARIABLE pc_to_prefix)
  configure_file(cmake/perfrig.pc.in perfrig.pc @ONLY)
endblock()
install(FILES "${PROJECT_BINARY_DIR}/perfrig.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DOCDIR}")
# Where Debian looks for it.
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DOCDIR}" RENAME copyright)

# Installs what the program prints for OPTION as FILE, so that it cannot differ from --help.
function(perfrig_install_printed option file)
  cmake_path(GET file FILENAME name)
  cmake_path(GET file PARENT_PATH folder)
  set(printed "${PROJECT_BINARY_DIR}/printed/${name}")
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/printed")
  # An earlier install as root may have left the file.
  install(CODE "file(REMOVE [[${printed}]])
                execute_process(COMMAND [[$<TARGET_FILE:perfrig>]] ${option}
                                OUTPUT_FILE [[${printed}]] COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES "${printed}" DESTINATION "${folder}")
endfunction()

if(PERFRIG_BUILD_HARNESS)
  install(TARGETS perfrig EXPORT program-targets)
  install(EXPORT program-targets NAMESPACE perfrig:: DESTINATION "${package_folder}")
  install(FILES reports/run.schema.json reports/upstream-failures.csv
          DESTINATION "${CMAKE_INSTALL_DATADIR}/perfrig")
  install(DIRECTORY machines DESTINATION "${CMAKE_INSTALL_DATADIR}/perfrig")
  install(DIRECTORY docs DESTINATION "${CMAKE_INSTALL_DOCDIR}")
  install(FILES README.md CONTRIBUTING.md DESTINATION "${CMAKE_INSTALL_DOCDIR}" OPTIONAL)
  if(NOT CMAKE_CROSSCOMPILING)
    perfrig_install_printed(--manual "${CMAKE_INSTALL_MANDIR}/man1/perfrig.1")
    perfrig_install_printed(--bash-completion
                            "${CMAKE_INSTALL_DATADIR}/bash-completion/completions/perfrig")
  endif()
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "perfrig maintainers" CACHE STRING "The package's maintainer")
  set(CPACK_PACKAGE_DESCRIPTION
      "Measures what counting costs in system calls, IPIs and time, checks a perf\n"
      "binary or a machine, and tracks results for regressions. With a C++ library\n"
      "for counting, and gates for CTest.")
  string(JOIN "" CPACK_PACKAGE_DESCRIPTION ${CPACK_PACKAGE_DESCRIPTION})
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/package_modes.cmake")
  if(PERFRIG_BUILD_HARNESS)
    set(CPACK_PERFRIG_MAP "${PROJECT_BINARY_DIR}/harness/perfrig.map")
    list(PREPEND CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/package_licences.cmake")
  endif()
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS strace)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "qemu-system-x86, busybox | busybox-static, lz4, xz-utils, zstd")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "linux-perf, bash-completion, cmake")
  include(CPack)
endif()
