find_package(Threads REQUIRED)

# Headers are spelt "perfrig/cpumap/cpu_map.h" in the tree and once installed alike.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/include")
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${PROJECT_BINARY_DIR}/include/perfrig" SYMBOLIC)

add_library(perfrig_lib STATIC)
add_library(perfrig::perfrig ALIAS perfrig_lib)
perfrig_sources(perfrig_lib "${CMAKE_CURRENT_SOURCE_DIR}")
set_target_properties(perfrig_lib PROPERTIES OUTPUT_NAME perfrig EXPORT_NAME perfrig
                                             POSITION_INDEPENDENT_CODE ON)
target_include_directories(perfrig_lib PUBLIC "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>")
target_link_libraries(perfrig_lib PUBLIC Threads::Threads)
