# The library that lives in the application. It must not need LLVM, since drivers bring their own,
# nor the OpenCL loader, which loads it.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(kloupe-layer MODULE ${sources})
target_link_libraries(kloupe-layer PRIVATE kloupe_clsource kloupe_protocol Threads::Threads ${CMAKE_DL_LIBS})
kloupe_precompile(kloupe-layer standard)
target_link_options(kloupe-layer PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-Bsymbolic LINKER:-z,nodelete)
set_target_properties(kloupe-layer PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
install(TARGETS kloupe-layer LIBRARY DESTINATION lib/kloupe COMPONENT runtime)

# Building the program builds the layer too. The program's target may not exist yet.
cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR} CALL add_dependencies kloupe kloupe-layer)
