# Gates for another project's CTest. find_package(perfrig) and FetchContent both give these.
#
#   perfrig_add_comparison(NAME name BEFORE command... AFTER command... [COMMON...])
#   perfrig_add_comparison(NAME name PERF path... [GATE metric...] [BASELINE run.json] [COMMON...])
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

# Appends the caller's PERF and BASELINE to its `arguments`. The first word of a PERF may be a target.
macro(_perfrig_append_builds)
  foreach(perf IN LISTS arg_PERF)
    if(perf MATCHES "^([^ ]+)( .*)$" AND NOT EXISTS "${perf}")
      if(TARGET "${CMAKE_MATCH_1}")
        set(perf "'$<TARGET_FILE:${CMAKE_MATCH_1}>'${CMAKE_MATCH_2}")
      endif()
    elseif(TARGET "${perf}")
      set(perf "$<TARGET_FILE:${perf}>")
    endif()
    list(APPEND arguments --perf "${perf}")
  endforeach()
  if(DEFINED arg_BASELINE)
    get_filename_component(baseline "${arg_BASELINE}" ABSOLUTE)
    list(APPEND arguments --baseline "${baseline}")
  endif()
endmacro()

function(perfrig_add_comparison)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "NAME;BASELINE;WORKING_DIRECTORY;TIMEOUT"
                        "BEFORE;AFTER;PERF;GATE;OPTIONS;LABELS")
  _perfrig_check_arguments(perfrig_add_comparison)
  if(DEFINED arg_PERF AND NOT DEFINED arg_BEFORE AND NOT DEFINED arg_AFTER)
    set(arguments compare)
    # Without a gate it would be a study, which always passes.
    if(NOT DEFINED arg_GATE AND NOT DEFINED arg_BASELINE AND NOT arg_OPTIONS MATCHES "--(gate|baseline)")
      set(arg_GATE syscalls ipis)
    endif()
  elseif(DEFINED arg_BEFORE AND DEFINED arg_AFTER AND NOT DEFINED arg_PERF)
    _perfrig_command_line(before arg_BEFORE)
    _perfrig_command_line(after arg_AFTER)
    set(arguments compare --before "${before}" --after "${after}")
  else()
    message(FATAL_ERROR "perfrig_add_comparison needs a command after both BEFORE and AFTER, or else PERF")
  endif()
  _perfrig_append_builds()
  if(DEFINED arg_GATE)
    list(JOIN arg_GATE "," gates)
    list(APPEND arguments --gate "${gates}")
  endif()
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
  _perfrig_append_builds()
  if(DEFINED arg_ONLY)
    list(JOIN arg_ONLY "," only)
    list(APPEND arguments --only "${only}")
  endif()
  _perfrig_add_gate(arguments)
endfunction()
