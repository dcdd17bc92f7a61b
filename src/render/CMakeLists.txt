kloupe_room(render USES isa LIBRARIES kloupe::llvm)
