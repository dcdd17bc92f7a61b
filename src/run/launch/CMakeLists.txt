# No LLVM here: this is linked into the layer and the replayer.
kloupe_room(launch USES support LIBRARIES nlohmann_json::nlohmann_json)
