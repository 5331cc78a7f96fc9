find_package(Boost CONFIG REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(LibArchive REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
find_package(SQLite3 REQUIRED)
find_library(SQLITECPP_LIBRARY SQLiteCpp REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_library(DW_LIBRARY dw REQUIRED)
find_library(ELF_LIBRARY elf REQUIRED)
find_library(SECCOMP_LIBRARY seccomp REQUIRED)
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)

# A folder includes only those before it in this list.
set(layers system statistics results report snapshots sim guest stat compare check track)

add_library(perfrig_harness STATIC)
perfrig_sources(perfrig_harness ${layers})
target_include_directories(perfrig_harness PUBLIC "${PROJECT_SOURCE_DIR}")
perfrig_embed(perfrig_harness software_metrics "${PROJECT_SOURCE_DIR}/fixtures/metrics/software.json")
perfrig_embed(perfrig_harness default_metrics "${PROJECT_SOURCE_DIR}/fixtures/metrics/default.json")
perfrig_embed(perfrig_harness debian_suites "${PROJECT_SOURCE_DIR}/scripts/debian-suites.sh")
perfrig_embed(perfrig_harness fetch_kernel "${PROJECT_SOURCE_DIR}/scripts/fetch-kernel")
perfrig_embed(perfrig_harness upstream_failures "${PROJECT_SOURCE_DIR}/reports/upstream-failures.csv")
perfrig_embed(perfrig_harness guest_init "${CMAKE_CURRENT_SOURCE_DIR}/guest/init.sh")
perfrig_embed(perfrig_harness sandy_bridge_metrics
              "${CMAKE_CURRENT_SOURCE_DIR}/check/perf/sandy_bridge_metrics.json")
# The built-in machines, in the order in which they are listed.
perfrig_embed_named(perfrig_harness machines "${PROJECT_SOURCE_DIR}/machines" .txt
  sapphire-rapids alder-lake zen4 neoverse kvm-guest odd-server odd-holes odd-hybrid)
include(check/perf/workload/workload.cmake)
include(compare/probes/marker/marker.cmake)
target_compile_definitions(perfrig_harness PUBLIC PERFRIG_VERSION="${PROJECT_VERSION}")
include(../cmake/static_libraries.cmake)
perfrig_static_libraries(libraries archive pugixml seccomp SQLiteCpp sqlite3 csv utf8proc dw elf
                         acl nettle lzma zstd lz4 bz2 z)
if(NOT libraries)
  set(libraries LibArchive::LibArchive pugixml::pugixml "${SECCOMP_LIBRARY}" "${SQLITECPP_LIBRARY}"
                SQLite::SQLite3 "${CSV_LIBRARY}" "${UTF8PROC_LIBRARY}" "${DW_LIBRARY}" "${ELF_LIBRARY}")
endif()
target_link_libraries(perfrig_harness PUBLIC perfrig::perfrig fmt::fmt
                      PRIVATE nlohmann_json::nlohmann_json Boost::headers ${libraries})
perfrig_embed(perfrig_harness page_style "${PROJECT_SOURCE_DIR}/reports/templates/page.css")
perfrig_embed(perfrig_harness page_template
              "${PROJECT_SOURCE_DIR}/reports/templates/page.html.mustache")

add_executable(perfrig)
add_executable(perfrig::program ALIAS perfrig)
perfrig_sources(perfrig cli)
set_target_properties(perfrig PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}"
                                         EXPORT_NAME program)
target_link_libraries(perfrig PRIVATE perfrig_harness CLI11::CLI11)
# The list of inputs says whose licences go into the Debian package.
target_link_options(perfrig PRIVATE "LINKER:-Map=${PROJECT_BINARY_DIR}/harness/perfrig.map")

include(../cmake/static_program.cmake)
