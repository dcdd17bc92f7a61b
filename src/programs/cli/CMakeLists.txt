find_package(CLI11 REQUIRED)

# Parsing, help and messages. The replayer shares them, so they need no LLVM.
set(core command.cpp help.cpp messages.cpp parse.cpp program.cpp)
add_library(kloupe_cli_core STATIC ${core})
target_link_libraries(kloupe_cli_core PUBLIC kloupe_support PRIVATE CLI11::CLI11)
target_include_directories(kloupe_cli_core PUBLIC ..)
kloupe_precompile(kloupe_cli_core standard)
set_source_files_properties(program.cpp PROPERTIES COMPILE_DEFINITIONS KLOUPE_VERSION="${PROJECT_VERSION}")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(REMOVE_ITEM sources ${core})
add_executable(kloupe ${sources})
target_link_libraries(kloupe PRIVATE kloupe_cli_core kloupe_all_rooms kloupe::llvm)
kloupe_precompile(kloupe standard)
install(TARGETS kloupe RUNTIME DESTINATION bin)

# The program writes its own man page and completions.
function(kloupe_manual format folder name)
  set(made ${PROJECT_BINARY_DIR}/${folder}/${name})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  add_custom_command(TARGET kloupe POST_BUILD COMMAND kloupe manual ${format} -o ${made})
  install(FILES ${made} DESTINATION ${folder})
endfunction()

kloupe_manual(man share/man/man1 kloupe.1)
kloupe_manual(bash share/bash-completion/completions kloupe)
kloupe_manual(zsh share/zsh/vendor-completions _kloupe)
