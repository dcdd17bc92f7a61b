kloupe_room(findings USES render)
set_source_files_properties(sarif.cpp PROPERTIES COMPILE_DEFINITIONS KLOUPE_VERSION="${PROJECT_VERSION}")
