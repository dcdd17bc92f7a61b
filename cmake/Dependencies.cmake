# The libraries that more than one room uses. A room finds the rest itself.

find_package(LLVM 22.1 CONFIG REQUIRED HINTS /usr/lib/llvm-22)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

add_library(kloupe::llvm INTERFACE IMPORTED)
target_include_directories(kloupe::llvm INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(kloupe::llvm INTERFACE LLVM)

find_library(KLOUPE_CLANG_LIBRARY clang-cpp HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
add_library(kloupe::clang INTERFACE IMPORTED)
target_link_libraries(kloupe::clang INTERFACE ${KLOUPE_CLANG_LIBRARY} kloupe::llvm)
