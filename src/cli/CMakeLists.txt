find_package(CLI11 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(kloupe ${sources})
target_link_libraries(kloupe PRIVATE kloupe_all_rooms kloupe::llvm CLI11::CLI11)
set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS KLOUPE_VERSION="${PROJECT_VERSION}")
install(TARGETS kloupe RUNTIME DESTINATION bin)
