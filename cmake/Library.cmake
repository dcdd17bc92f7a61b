# Installs the readers, decoders and analyses as the CMake package `kloupe`.

include(CMakePackageConfigHelpers)

set(public_rooms support model formats isa analysis)
set(public_headers
  support/bytes.h support/diagnostics.h support/error.h support/files.h
  model/amd_operands.h model/instruction.h model/line_table.h model/module.h model/part.h
  formats/format.h formats/walk.h
  isa/decoder.h
  analysis/dominators.h analysis/flow_graph.h analysis/liveness.h analysis/loops.h analysis/mix.h
  analysis/occupancy.h)

foreach(room IN LISTS public_rooms)
  set_target_properties(kloupe_${room} PROPERTIES EXPORT_NAME ${room})
  install(TARGETS kloupe_${room} EXPORT kloupe
    ARCHIVE DESTINATION lib/kloupe COMPONENT dev
    INCLUDES DESTINATION include/kloupe)
endforeach()
foreach(header IN LISTS public_headers)
  cmake_path(GET header PARENT_PATH folder)
  get_target_property(room kloupe_${folder} SOURCE_DIR)
  install(FILES ${room}/../${header} DESTINATION include/kloupe/${folder} COMPONENT dev)
endforeach()

get_target_property(llvm_library LLVM LOCATION)
get_directory_property(compression_libraries DIRECTORY src/code/formats DEFINITION compression_LINK_LIBRARIES)
configure_file(cmake/kloupeConfig.cmake.in kloupeConfig.cmake @ONLY)
write_basic_package_version_file(kloupeConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT kloupe NAMESPACE kloupe:: FILE kloupeTargets.cmake DESTINATION lib/cmake/kloupe COMPONENT dev)
install(FILES ${PROJECT_BINARY_DIR}/kloupeConfig.cmake ${PROJECT_BINARY_DIR}/kloupeConfigVersion.cmake
  DESTINATION lib/cmake/kloupe COMPONENT dev)
