# Each NAME.cpp is a target. With KLOUPE_FUZZ it is linked to libFuzzer; in any build it is a test
# that replays the files of data/NAME.

file(GLOB targets CONFIGURE_DEPENDS *.cpp)
add_library(fuzz_driver OBJECT driver/entry.cpp)
if(NOT KLOUPE_FUZZ)
  target_sources(fuzz_driver PRIVATE driver/replay.cpp)
endif()
target_link_libraries(fuzz_driver PUBLIC kloupe_support)

foreach(source IN LISTS targets)
  cmake_path(GET source STEM name)
  add_executable(fuzz_${name} ${source})
  # Only the rooms that it includes from, since sanitized code is slow to build.
  file(STRINGS ${source} used REGEX "^#include \"[a-z]+/")
  list(TRANSFORM used REPLACE "^#include \"([a-z]+)/.*" "kloupe_\\1")
  target_link_libraries(fuzz_${name} PRIVATE fuzz_driver ${used} kloupe::llvm)
  kloupe_precompile(fuzz_${name} standard)
  set_target_properties(fuzz_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  if(KLOUPE_FUZZ)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  endif()
  file(GLOB inputs CONFIGURE_DEPENDS data/${name}/*)
  add_test(NAME fuzz/${name} COMMAND fuzz_${name} ${inputs})
endforeach()
