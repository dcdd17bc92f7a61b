pkg_check_modules(compression REQUIRED IMPORTED_TARGET libzstd liblz4 zlib)
kloupe_room(formats HEADERS objects USES model LIBRARIES kloupe::llvm PkgConfig::compression)
