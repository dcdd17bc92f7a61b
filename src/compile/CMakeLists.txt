find_library(KLOUPE_LLD_ELF lldELF HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
find_library(KLOUPE_LLD_COMMON lldCommon HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
find_path(KLOUPE_LIBCLC_DIR amdgcn-amd-amdhsa.bc
  HINTS ${LLVM_INSTALL_PREFIX}/share/clc ${LLVM_LIBRARY_DIR}/clc
  PATHS /usr/lib/clc /usr/lib64/clc /usr/share/clc REQUIRED)
pkg_check_modules(lld_compression REQUIRED IMPORTED_TARGET libzstd zlib)

kloupe_room(compile HEADERS clang USES formats EXCLUDE /compile/output/
  LIBRARIES ${KLOUPE_LLD_ELF} ${KLOUPE_LLD_COMMON} PkgConfig::lld_compression kloupe::clang)

set_source_files_properties(session.cpp PROPERTIES COMPILE_DEFINITIONS
  KLOUPE_CLANG_RESOURCE_DIR="${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}")
set_source_files_properties(driver.cpp PROPERTIES COMPILE_DEFINITIONS
  KLOUPE_CLANG_PROGRAM="${LLVM_TOOLS_BINARY_DIR}/clang")
set_source_files_properties(libclc.cpp PROPERTIES COMPILE_DEFINITIONS
  KLOUPE_LIBCLC_DIR="${KLOUPE_LIBCLC_DIR}")

kloupe_embed(kloupe_compile intelSubGroupDeclarations builtins/intel_sub_groups.h.cl)
kloupe_embed(kloupe_compile workItemBuiltins builtins/work_items.cl)
kloupe_embed(kloupe_compile addressSpaceBuiltins builtins/address_spaces.cl)
kloupe_embed(kloupe_compile legacyAtomicBuiltins builtins/legacy_atomics.cl)
kloupe_embed(kloupe_compile c11AtomicBuiltins builtins/c11_atomics.cl)
kloupe_embed(kloupe_compile collectiveBuiltins builtins/collectives.cl)
kloupe_embed(kloupe_compile nvidiaMathBuiltins builtins/nvidia_math.cl)
kloupe_embed(kloupe_compile correctedBuiltins builtins/corrections.cl)
kloupe_embed(kloupe_compile halfBuiltins builtins/halves.cl)
kloupe_embed(kloupe_compile spirvBuiltins builtins/spirv.cl)
kloupe_embed(kloupe_compile commonBuiltins builtins/common.cl)
kloupe_embed(kloupe_compile imageShapeBuiltins builtins/image_shapes.cl)
kloupe_embed(kloupe_compile amdImageBuiltins builtins/images_amd.cl)
kloupe_embed(kloupe_compile nvidiaImageBuiltins builtins/images_nvidia.cl)
kloupe_embed(kloupe_compile imageBuiltins builtins/images.cl)
kloupe_embed(kloupe_compile mediaBuiltins builtins/media.cl)
kloupe_embed(kloupe_compile bitFieldBuiltins builtins/bit_fields.cl)
kloupe_embed(kloupe_compile dotProductBuiltins builtins/dot_products.cl)
kloupe_embed(kloupe_compile ballotBuiltins builtins/ballots.cl)
kloupe_embed(kloupe_compile nonUniformBuiltins builtins/non_uniform.cl)
