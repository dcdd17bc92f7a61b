foreach(part IN ITEMS COFF ELF Common)
  find_library(KLOUPE_NATIVE_LLD_${part} lld${part} HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
  list(APPEND lld ${KLOUPE_NATIVE_LLD_${part}})
endforeach()
pkg_check_modules(lld_compression REQUIRED IMPORTED_TARGET libzstd zlib)

kloupe_room(hostcode HEADERS objects USES render driver
  LIBRARIES ${lld} PkgConfig::lld_compression kloupe::llvm Threads::Threads)

set_source_files_properties(tune/clang.cpp PROPERTIES COMPILE_DEFINITIONS
  KLOUPE_LLVM_TOOLS_DIR="${LLVM_TOOLS_BINARY_DIR}")
