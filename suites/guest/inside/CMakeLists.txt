# These tests unplug CPUs and change sysctls, so CTest never runs them: guest_faults takes the
# program into its guests.
add_executable(guest_inside)
perfrig_sources(guest_inside .)
set_target_properties(guest_inside PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/suites")
target_link_libraries(guest_inside PRIVATE perfrig_test_support)
target_compile_options(guest_inside PRIVATE -O0)
add_dependencies(guest_inside perfrig)
