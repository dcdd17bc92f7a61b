pkg_check_modules(compression REQUIRED IMPORTED_TARGET libzstd liblz4 zlib)
kloupe_room(formats USES model LIBRARIES kloupe::llvm PkgConfig::compression)
