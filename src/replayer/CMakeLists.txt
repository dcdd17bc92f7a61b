# The program that talks to drivers. It has no LLVM, since drivers bring their own and the machine with
# the device may have none. It shares the command-line framework and `capture` with kloupe.
find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
set(shared command help main messages parse application commands/capture)
list(TRANSFORM shared REPLACE "(.+)" "../cli/\\1.cpp")
add_executable(kloupe-replay ${sources} ${shared})
target_link_libraries(kloupe-replay PRIVATE kloupe_replay kloupe_session CLI11::CLI11 nlohmann_json::nlohmann_json)
# main.cpp prints LLVM's version, which takes a header and no library.
target_include_directories(kloupe-replay SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
set_source_files_properties(../cli/main.cpp PROPERTIES COMPILE_DEFINITIONS KLOUPE_VERSION="${PROJECT_VERSION}")
install(TARGETS kloupe-replay RUNTIME DESTINATION bin COMPONENT runtime)

add_dependencies(kloupe-replay kloupe-layer)
cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR} CALL add_dependencies kloupe kloupe-replay)
