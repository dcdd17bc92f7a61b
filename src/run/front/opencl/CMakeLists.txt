kloupe_room(front_opencl HEADERS ir USES compile jit LIBRARIES kloupe::llvm)
