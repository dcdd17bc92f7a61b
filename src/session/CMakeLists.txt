# No LLVM here: the replayer captures with this.
kloupe_room(session USES launch LIBRARIES Threads::Threads ${CMAKE_DL_LIBS})
