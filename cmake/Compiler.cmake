# kloupe is built and tested with Clang 22, so that is the default where it is installed.

if(NOT DEFINED ENV{CXX} AND NOT DEFINED CMAKE_TOOLCHAIN_FILE)
  find_program(KLOUPE_DEFAULT_CXX clang++-22)
  if(KLOUPE_DEFAULT_CXX)
    set(CMAKE_CXX_COMPILER ${KLOUPE_DEFAULT_CXX} CACHE STRING "The C++ compiler")
  endif()
endif()
