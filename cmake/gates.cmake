# Gates for another project's CTest. find_package(perfrig) and FetchContent both give these.
#
#   perfrig_add_comparison(NAME name BEFORE command... AFTER command... [COMMON...])
#   perfrig_add_perf_check(NAME name (PERF path... | SELF) [ONLY check...] [BASELINE run.json]
#                          [COMMON...])
#
# COMMON: [OPTIONS perfrig_option...] [WORKING_DIRECTORY folder] [LABELS label...] [TIMEOUT seconds]
#
# A test fails on a regression or a failed check, and is skipped when perfrig could not measure or
# could not decide. Its reports are in perfrig-reports/NAME/ of the current build folder.
include_guard(GLOBAL)

set(PERFRIG_PROGRAM "" CACHE FILEPATH "A perfrig program for the gates, in place of the package's")

function(_perfrig_find_program result)
  if(PERFRIG_PROGRAM)
    set(${result} "${PERFRIG_PROGRAM}" PARENT_SCOPE)
    return()
  endif()
  if(NOT TARGET perfrig::program AND COMMAND _perfrig_add_harness)
    _perfrig_add_harness()
  endif()
  if(NOT TARGET perfrig::program)
    message(FATAL_ERROR "This perfrig package has only the library; set PERFRIG_PROGRAM to a program")
  endif()
  set(${result} "$<TARGET_FILE:perfrig::program>" PARENT_SCOPE)
endfunction()

# Fails unless the calling function, `caller`, understood all its arguments and got a NAME.
macro(_perfrig_check_arguments caller)
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "${caller}: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(NOT DEFINED arg_NAME)
    message(FATAL_ERROR "${caller} needs a NAME")
  endif()
endmacro()

# Adds the test that the caller's arg_ variables describe; `command` names its list of arguments.
function(_perfrig_add_gate command)
  _perfrig_find_program(program)
  string(REGEX REPLACE "[^A-Za-z0-9_.+-]" "_" folder "${arg_NAME}")
  add_test(NAME "${arg_NAME}" COMMAND "${program}" ${${command}}
           --out "${CMAKE_CURRENT_BINARY_DIR}/perfrig-reports/${folder}" ${arg_OPTIONS})
  # Other tests would disturb its times, and add to the machine's IPIs.
  set_tests_properties("${arg_NAME}" PROPERTIES SKIP_RETURN_CODE 77 RUN_SERIAL TRUE)
  set_property(TEST "${arg_NAME}" PROPERTY LABELS perfrig ${arg_LABELS})
  foreach(property IN ITEMS WORKING_DIRECTORY TIMEOUT)
    if(DEFINED arg_${property})
      set_property(TEST "${arg_NAME}" PROPERTY ${property} "${arg_${property}}")
    endif()
  endforeach()
endfunction()

# Joins the list named `words` into one command line, in which each word stays one argument. As in
# add_test(), the first may be a target. A lone word that names no file is already a command line.
function(_perfrig_command_line result words)
  list(LENGTH ${words} count)
  set(line "")
  foreach(word IN LISTS ${words})
    if(line STREQUAL "" AND TARGET "${word}")
      set(word "$<TARGET_FILE:${word}>")
    elseif(count EQUAL 1 AND NOT EXISTS "${word}" AND NOT word MATCHES "^\\$<[^ ]*>$")
      set(line "${word}")
      break()
    endif()
    string(REPLACE "'" "'\"'\"'" word "${word}")
    string(APPEND line " '${word}'")
  endforeach()
  string(STRIP "${line}" line)
  string(REPLACE ";" "$<SEMICOLON>" line "${line}")
  set(${result} "${line}" PARENT_SCOPE)
endfunction()

function(perfrig_add_comparison)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "NAME;WORKING_DIRECTORY;TIMEOUT"
                        "BEFORE;AFTER;OPTIONS;LABELS")
  _perfrig_check_arguments(perfrig_add_comparison)
  if(NOT DEFINED arg_BEFORE OR NOT DEFINED arg_AFTER)
    message(FATAL_ERROR "perfrig_add_comparison needs a command after both BEFORE and AFTER")
  endif()
  _perfrig_command_line(before arg_BEFORE)
  _perfrig_command_line(after arg_AFTER)
  set(arguments compare --before "${before}" --after "${after}")
  _perfrig_add_gate(arguments)
endfunction()

function(perfrig_add_perf_check)
  cmake_parse_arguments(PARSE_ARGV 0 arg "SELF" "NAME;BASELINE;WORKING_DIRECTORY;TIMEOUT"
                        "PERF;ONLY;OPTIONS;LABELS")
  _perfrig_check_arguments(perfrig_add_perf_check)
  set(arguments check)
  if(arg_SELF)
    list(APPEND arguments --self)
  elseif(NOT DEFINED arg_PERF)
    message(FATAL_ERROR "perfrig_add_perf_check needs PERF with a path, or SELF")
  endif()
  foreach(perf IN LISTS arg_PERF)
    if(TARGET "${perf}")
      set(perf "$<TARGET_FILE:${perf}>")
    endif()
    list(APPEND arguments --perf "${perf}")
  endforeach()
  if(DEFINED arg_ONLY)
    list(JOIN arg_ONLY "," only)
    list(APPEND arguments --only "${only}")
  endif()
  if(DEFINED arg_BASELINE)
    get_filename_component(baseline "${arg_BASELINE}" ABSOLUTE)
    list(APPEND arguments --baseline "${baseline}")
  endif()
  _perfrig_add_gate(arguments)
endfunction()
