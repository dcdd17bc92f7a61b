# The .deb files: kloupe, kloupe-runtime (the layer and the replayer, with no LLVM) and kloupe-dev.

install(DIRECTORY docs examples DESTINATION share/doc/kloupe)
install(FILES README.md CONTRIBUTING.md DESTINATION share/doc/kloupe)
install(FILES LICENSE DESTINATION share/doc/kloupe RENAME copyright)
foreach(component IN ITEMS runtime dev)
  install(FILES LICENSE DESTINATION share/doc/kloupe-${component} RENAME copyright COMPONENT ${component})
endforeach()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The kloupe maintainers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_ENABLE_COMPONENT_DEPENDS ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

set(CPACK_DEBIAN_PROGRAM_PACKAGE_NAME kloupe)
set(CPACK_DEBIAN_PROGRAM_DESCRIPTION "Disassembles, draws, builds, checks and debugs GPU kernels, with no GPU.")
set(CPACK_COMPONENT_PROGRAM_DEPENDS runtime)
# What dpkg-shlibdeps misses: LLVM, which it finds through a link, and the files opened at run time.
set(CPACK_DEBIAN_PROGRAM_PACKAGE_DEPENDS "libllvm22, libclang-common-22-dev, libclc-22, fonts-dejavu-core")
set(CPACK_DEBIAN_PROGRAM_PACKAGE_RECOMMENDS "clang-22, opencl-c-headers, pocl-opencl-icd | opencl-icd")

set(CPACK_DEBIAN_RUNTIME_DESCRIPTION "Captures, replays and times OpenCL launches on a real device. Needs no LLVM.")

set(CPACK_DEBIAN_DEV_DESCRIPTION "The readers, decoders and analyses as a C++ library.")
set(CPACK_DEBIAN_DEV_PACKAGE_DEPENDS "libfmt-dev, libllvm22, llvm-22-dev, liblz4-dev, libzstd-dev, zlib1g-dev")

include(CPack)
