# No LLVM here. Only the replayer calls a driver, so only it ends up needing the OpenCL loader.
find_package(OpenCL REQUIRED)
kloupe_room(driver USES clsource LIBRARIES OpenCL::OpenCL ${CMAKE_DL_LIBS})
