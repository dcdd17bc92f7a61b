# The libraries that stand in for NVIDIA's inside the application. They need no LLVM and no toolkit.
# libcuda.so.1 holds all the code. Each libcudart only gives names to its part of that; see exports.h.
set(folder lib/kloupe/cuda)

# kloupe_cuda_library(TARGET FILE_NAME VERSION_SCRIPT_TEXT NAME_LIST...)
function(kloupe_cuda_library target file script)
  set(text "#include \"cuda/library/exports.h\"\n")
  foreach(list IN LISTS ARGN)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${list})
    file(STRINGS ${list} lines REGEX "^[^#]")
    string(REGEX MATCHALL "[A-Za-z0-9_]+" words "${lines}")
    list(APPEND names ${words})
  endforeach()
  string(REGEX MATCH "[0-9]+$" version ${file})
  foreach(name IN LISTS names)
    string(REGEX REPLACE "_ptds$" "_ptsz" body ${name})
    string(REGEX REPLACE "(_ptsz_in([0-9]+))$" "_in\\2_ptsz" own ${body}_in${version})
    string(APPEND text "KLOUPE_EXPORT(${name}, ${body}, ${own})\n")
  endforeach()
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${target})
  file(CONFIGURE OUTPUT ${stem}.cpp CONTENT "${text}")
  file(CONFIGURE OUTPUT ${stem}.map CONTENT "${script}")
  add_library(${target} SHARED ${stem}.cpp)
  target_include_directories(${target} PRIVATE ../..)
  target_link_options(${target} PRIVATE LINKER:--version-script=${stem}.map LINKER:-z,nodelete)
  set_target_properties(${target} PROPERTIES
    PREFIX "" OUTPUT_NAME ${file} SUFFIX "" INSTALL_RPATH $ORIGIN LINK_DEPENDS ${stem}.map
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  install(TARGETS ${target} LIBRARY DESTINATION ${folder})
  cmake_language(EVAL CODE
    "cmake_language(DEFER DIRECTORY [[${PROJECT_SOURCE_DIR}]] CALL add_dependencies kloupe ${target})")
endfunction()

kloupe_cuda_library(kloupe-cuda libcuda.so.1 "{ global: cu*; kloupe_*; local: *; };" driver_names.txt)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
target_sources(kloupe-cuda PRIVATE ${sources})
target_link_libraries(kloupe-cuda PRIVATE kloupe_cuda_protocol Threads::Threads ${CMAKE_DL_LIBS})
kloupe_precompile(kloupe-cuda standard)

set(runtime_symbols "{ global: cuda*; __cuda*; local: *; };")
kloupe_cuda_library(kloupe-cudart13 libcudart.so.13 "libcudart.so.13 ${runtime_symbols}" runtime_names.txt)
kloupe_cuda_library(kloupe-cudart12 libcudart.so.12 "libcudart.so.12 ${runtime_symbols}"
  runtime_names.txt runtime_12_names.txt)
target_link_libraries(kloupe-cudart13 PRIVATE kloupe-cuda)
target_link_libraries(kloupe-cudart12 PRIVATE kloupe-cuda)

# Some programs open the driver by this name.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
file(CREATE_LINK libcuda.so.1 ${PROJECT_BINARY_DIR}/${folder}/libcuda.so SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/${folder}/libcuda.so DESTINATION ${folder})
