# Compiler settings and the layout of the build folder.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

# The build folder is laid out like an installed prefix, so that the program finds its files in
# the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/kloupe)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
# Otherwise the run path is padded with an empty entry, which stands for the current folder.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
if(KLOUPE_WERROR)
  add_compile_options(-Werror)
endif()
add_link_options(LINKER:--as-needed)

if(KLOUPE_SANITIZE)
  set(sanitized -fsanitize=${KLOUPE_SANITIZE} -fno-sanitize-recover=all -gline-tables-only)
  if(KLOUPE_SANITIZE_TARGETS)
    # These are not optimized, which is quickest to build. The others keep their usual flags.
    set(sanitized "$<$<IN_LIST:$<TARGET_PROPERTY:NAME>,${KLOUPE_SANITIZE_TARGETS}>:${sanitized};-O0>")
  endif()
  add_compile_options("${sanitized}")
  add_link_options(-fsanitize=${KLOUPE_SANITIZE})
endif()
if(KLOUPE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
