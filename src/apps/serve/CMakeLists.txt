# No LLVM here: the replayer captures with this.
kloupe_room(serve USES protocol LIBRARIES Threads::Threads ${CMAKE_DL_LIBS})
