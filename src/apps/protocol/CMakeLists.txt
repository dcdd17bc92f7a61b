kloupe_room(protocol USES launch LIBRARIES ${CMAKE_DL_LIBS})
