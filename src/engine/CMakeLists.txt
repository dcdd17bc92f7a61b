find_path(KLOUPE_LIBCLC_DIR nvptx64--nvidiacl.bc
  HINTS ${LLVM_LIBRARY_DIR}/clc PATHS /usr/lib/clc /usr/share/clc /usr/lib64/clc REQUIRED)

kloupe_room(engine USES compile launch LIBRARIES kloupe::llvm Threads::Threads)
set_source_files_properties(codegen/library.cpp PROPERTIES COMPILE_DEFINITIONS
  KLOUPE_LIBCLC_DIR="${KLOUPE_LIBCLC_DIR}")
