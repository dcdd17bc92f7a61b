kloupe_room(compile USES formats LIBRARIES kloupe::clang)
set_source_files_properties(session.cpp PROPERTIES COMPILE_DEFINITIONS
  KLOUPE_CLANG_RESOURCE_DIR="${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}")
