# The program that talks to drivers. It has no LLVM, since drivers bring their own and the machine with
# the device may have none. It shares the command-line framework and `capture` with kloupe.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(kloupe-replay ${sources} ../cli/application.cpp ../cli/commands/capture.cpp)
target_link_libraries(kloupe-replay PRIVATE kloupe_driver kloupe_serve kloupe_cli_core nlohmann_json::nlohmann_json)
kloupe_precompile(kloupe-replay standard)
install(TARGETS kloupe-replay RUNTIME DESTINATION bin COMPONENT runtime)

add_dependencies(kloupe-replay kloupe-layer)
cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR} CALL add_dependencies kloupe kloupe-replay)
