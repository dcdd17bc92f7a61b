kloupe_room(front_ptx HEADERS ir USES formats jit LIBRARIES kloupe::llvm)
