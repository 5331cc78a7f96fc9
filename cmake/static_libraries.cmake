# Loading a shared library costs every start of the program, and `stat` uses almost none of them.

option(PERFRIG_STATIC_LIBRARIES "Link the program's libraries statically if all can be" ON)

# Sets RESULT to the static forms of the libraries NAME..., given in the order of linking, or to
# nothing if one is missing or they do not link by themselves.
function(perfrig_static_libraries result)
  set(${result} "" PARENT_SCOPE)
  if(NOT PERFRIG_STATIC_LIBRARIES)
    return()
  endif()
  # Any of libarchive's writers brings in the one for XAR, which is never called and needs libxml2.
  set(archives -Wl,--gc-sections)
  foreach(name IN LISTS ARGN)
    unset(archive)
    find_library(archive "lib${name}.a" NO_CACHE)
    if(NOT archive)
      message(STATUS "There is no lib${name}.a, so perfrig uses shared libraries and starts more slowly")
      return()
    endif()
    list(APPEND archives "${archive}")
  endforeach()
  # Another distribution may build libarchive or libdw with other helpers.
  try_compile(links SOURCE_FROM_CONTENT static.cpp [[
#include <archive.h>
#include <elfutils/libdwelf.h>
int main() {
  archive_read_support_format_zip(nullptr);
  archive_read_support_filter_all(nullptr);
  archive_write_add_filter(nullptr, 0);
  archive_write_set_format_gnutar(nullptr);
  return dwelf_elf_gnu_build_id(elf_begin(0, ELF_C_READ, nullptr), nullptr) > 0;
}]] LINK_LIBRARIES ${archives} NO_CACHE)
  if(links)
    set(${result} "${archives}" PARENT_SCOPE)
  else()
    message(STATUS "The static libraries do not link, so perfrig uses shared ones and starts more slowly")
  endif()
endfunction()
