# Gives perfrig::perfrig (the library), perfrig::program, and the functions of gates.cmake.
include(CMakeFindDependencyMacro)

# A project that wants only the gates may have no compiler.
if(CMAKE_CXX_COMPILER_LOADED)
  find_dependency(Threads)
  include("${CMAKE_CURRENT_LIST_DIR}/library-targets.cmake")
endif()
include("${CMAKE_CURRENT_LIST_DIR}/program-targets.cmake" OPTIONAL)
include("${CMAKE_CURRENT_LIST_DIR}/gates.cmake")
