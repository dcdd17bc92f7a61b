kloupe_room(front_opencl HEADERS ir USES compile jit LIBRARIES kloupe::llvm)

# The pure builtins that the engine shares with built code, compiled once so that no run has to.
set(pure common corrections media dot_products bit_fields)
list(TRANSFORM pure REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/compile/builtins/\\0.cl")
list(TRANSFORM pure PREPEND "--include=" OUTPUT_VARIABLE includes)
add_custom_command(OUTPUT pure_builtins.bc
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/clang --target=nvptx64-unknown-nvidiacl -nogpulib -cl-std=CL3.0 -w
          -O1 -emit-llvm -c ${includes} -x cl /dev/null -o pure_builtins.bc
  DEPENDS ${pure} VERBATIM)
kloupe_embed(kloupe_front_opencl pureBuiltins ${CMAKE_CURRENT_BINARY_DIR}/pure_builtins.bc)
