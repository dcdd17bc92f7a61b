kloupe_room(isa USES formats LIBRARIES kloupe::llvm)
