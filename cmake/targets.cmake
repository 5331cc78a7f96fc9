# What every target of the project has in common.

# Gives TARGET the project's warnings and every source file under the FOLDERs.
#
# In a unity build each folder is one translation unit. The libraries' headers cost more than our
# code does, so this is what keeps the build and the lint short. Names in anonymous namespaces must
# therefore be unique within a folder.
function(perfrig_sources target)
  foreach(folder IN LISTS ARGN)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${folder}/*.cpp")
    foreach(source IN LISTS sources)
      cmake_path(GET source PARENT_PATH parent)
      cmake_path(RELATIVE_PATH parent BASE_DIRECTORY "${PROJECT_SOURCE_DIR}")
      string(MAKE_C_IDENTIFIER "${parent}" group)
      set_source_files_properties("${source}" PROPERTIES UNITY_GROUP "${PERFRIG_UNIT_PREFIX}${group}")
    endforeach()
    target_sources(${target} PRIVATE ${sources})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP CXX_EXTENSIONS OFF)
  if(NOT DEFINED CMAKE_UNITY_BUILD)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON)
  endif()
  target_compile_features(${target} PUBLIC cxx_std_20)
  # A designated initializer leaves fields out on purpose.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wconversion
                         -Wno-missing-field-initializers $<$<BOOL:${PERFRIG_WERROR}>:-Werror>)
  # GCC 12 reports overlaps in std::string's operator+ that do not exist (GCC bug 105329).
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
endfunction()

# Parses the common standard headers and the HEADERs once for all of TARGET's translation units. The
# project's own headers stay out, since a change to one would rebuild every unit.
#
#   perfrig_precompile(TARGET [HEADER...])
function(perfrig_precompile target)
  target_precompile_headers(${target} PRIVATE
    <algorithm> <array> <chrono> <cmath> <filesystem> <functional> <map> <memory> <numeric>
    <optional> <random> <set> <span> <string> <thread> <unordered_map> <variant> <vector>
    <fmt/format.h> ${ARGN})
endfunction()

# Compiles FILE into TARGET as `std::string_view perfrig::harness::embedded::NAME()`, declared in
# "embedded/NAME.h", so that the program needs no data files beside it.
function(perfrig_embed target name file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  file(READ "${file}" content)
  file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/generated/embedded/${name}.h" @ONLY CONTENT [[
#pragma once
#include <string_view>
namespace perfrig::harness::embedded {
inline std::string_view @name@() { return R"embedded(@content@)embedded"; }
}
]])
  target_include_directories(${target} PUBLIC "${PROJECT_BINARY_DIR}/generated")
endfunction()

# The same for several files FOLDER/STEM.SUFFIX: NAME() gives an array of each stem and its text.
#
#   perfrig_embed_named(TARGET NAME FOLDER .SUFFIX STEM...)
function(perfrig_embed_named target name folder suffix)
  set(rows "")
  foreach(stem IN LISTS ARGN)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${folder}/${stem}${suffix}")
    file(READ "${folder}/${stem}${suffix}" content)
    string(APPEND rows "Named{\"${stem}\", R\"embedded(${content})embedded\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/generated/embedded/${name}.h" @ONLY CONTENT [[
#pragma once
#include <array>
#include <string_view>
#include <utility>
namespace perfrig::harness::embedded {
inline auto @name@() {
using Named = std::pair<std::string_view, std::string_view>;
return std::array{@rows@};
}
}
]])
  target_include_directories(${target} PUBLIC "${PROJECT_BINARY_DIR}/generated")
endfunction()

# The same for one FILE that the build makes. The function is an object file of its own, so a program
# that embeds another FILE under that NAME has its own in place of a library's.
function(perfrig_embed_built target name file)
  file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/generated/embedded/${name}.h" @ONLY CONTENT [[
#pragma once
#include <string_view>
namespace perfrig::harness::embedded {
std::string_view @name@();
}
]])
  file(CONFIGURE OUTPUT "${file}.cpp" @ONLY CONTENT [[
#include "embedded/@name@.h"
asm(R"(
  .pushsection .rodata
  .globl @name@_start, @name@_end
@name@_start:
  .incbin "@file@"
@name@_end:
  .popsection)");
extern "C" const char @name@_start[], @name@_end[];
std::string_view perfrig::harness::embedded::@name@() { return {&@name@_start[0], &@name@_end[0]}; }
]])
  set_source_files_properties("${file}.cpp" PROPERTIES OBJECT_DEPENDS "${file}"
                              SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
  target_sources(${target} PRIVATE "${file}.cpp")
  target_include_directories(${target} PUBLIC "${PROJECT_BINARY_DIR}/generated")
endfunction()
