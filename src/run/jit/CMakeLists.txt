kloupe_room(jit HEADERS ir USES kernel engine LIBRARIES kloupe::llvm)
