# kloupe_room(NAME [USES room...] [LIBRARIES library...] [HEADERS set] [EXCLUDE regex])
#
# Makes the library kloupe_NAME from every .cpp file in and below the current folder. Other
# libraries are private to it, so that their headers stay out of its own. HEADERS names a set of
# Precompile.cmake.
function(kloupe_room name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "EXCLUDE;HEADERS" "USES;LIBRARIES")
  if(NOT arg_HEADERS)
    set(arg_HEADERS standard)
  endif()
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  if(arg_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX ${arg_EXCLUDE})
  endif()
  list(TRANSFORM arg_USES PREPEND kloupe_)
  add_library(kloupe_${name} STATIC ${sources})
  # Headers are named from their room on, as "formats/elf.h", whichever wing the room is in.
  string(REGEX MATCH "^/src(/(apps|code|run))?" wing /${folder})
  target_include_directories(kloupe_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}${wing}>)
  kloupe_precompile(kloupe_${name} ${arg_HEADERS})
  target_link_libraries(kloupe_${name} PUBLIC ${arg_USES} PRIVATE ${arg_LIBRARIES})
  target_link_libraries(kloupe_all_rooms INTERFACE kloupe_${name})
endfunction()

# For the command line and the tests.
add_library(kloupe_all_rooms INTERFACE)

# kloupe_embed(TARGET NAME FILE)
#
# Gives TARGET the contents of FILE. Declare them, in namespace kloupe::embedded, as
# `extern const std::string_view NAME;`. A NUL follows the last byte.
function(kloupe_embed target name file)
  cmake_path(ABSOLUTE_PATH file)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded_${name}.cpp)
  set(script ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
  add_custom_command(
    OUTPUT ${source}
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} -DINPUT=${file} -DOUTPUT=${source} -P ${script}
    DEPENDS ${file} ${script}
    VERBATIM)
  target_sources(${target} PRIVATE ${source})
endfunction()
