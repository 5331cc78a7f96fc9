# The presets' toolchain file for Clang: Debian 12's, or else Debian 13's.
find_program(CMAKE_CXX_COMPILER NAMES clang++-16 clang++-19 REQUIRED)
