# These tests unplug CPUs and change sysctls, so CTest never runs them: guest_faults takes the
# program into its guests.
perfrig_test_program(guest_inside "${CMAKE_CURRENT_SOURCE_DIR}")
set_target_properties(guest_inside PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/suites")
add_dependencies(guest_inside perfrig)
