kloupe_room(jit HEADERS ir USES device LIBRARIES kloupe::llvm)
