kloupe_room(render USES analysis LIBRARIES kloupe::llvm)
