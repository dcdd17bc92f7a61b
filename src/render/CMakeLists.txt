pkg_check_modules(GRAPHVIZ REQUIRED IMPORTED_TARGET libgvc)

kloupe_room(render USES analysis LIBRARIES kloupe::llvm PkgConfig::GRAPHVIZ)
