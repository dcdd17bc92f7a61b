kloupe_room(compile_output USES compile render LIBRARIES kloupe::llvm)
