find_package(PNG REQUIRED)
pkg_check_modules(libedit REQUIRED IMPORTED_TARGET libedit)
kloupe_room(debug
  USES analysis engine render serve
  LIBRARIES kloupe::llvm nlohmann_json::nlohmann_json PNG::PNG PkgConfig::libedit)
