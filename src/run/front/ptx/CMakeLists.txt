kloupe_room(front_ptx HEADERS ir USES formats isa jit LIBRARIES kloupe::llvm)
