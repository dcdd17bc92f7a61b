cmake_minimum_required(VERSION 3.25)
include(cmake/Compiler.cmake)
project(kloupe VERSION 0.1.0 DESCRIPTION "A loupe for GPU kernels" LANGUAGES C CXX)

option(KLOUPE_TESTS "Build the tests" OFF)
option(KLOUPE_WERROR "Treat warnings as errors" OFF)
option(KLOUPE_FUZZ "Build the libFuzzer targets" OFF)
set(KLOUPE_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")
set(KLOUPE_SANITIZE_TARGETS "" CACHE STRING "The targets to sanitize, if not all")

include(cmake/Settings.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Precompile.cmake)
include(cmake/Rooms.cmake)

# Each folder under src/ with a CMakeLists.txt is one library, and names the rooms that it may use.
file(GLOB_RECURSE rooms CONFIGURE_DEPENDS src/*/CMakeLists.txt)
foreach(room IN LISTS rooms)
  cmake_path(GET room PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

if(KLOUPE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(fuzz)
endif()

include(cmake/Library.cmake)
include(cmake/Packages.cmake)
