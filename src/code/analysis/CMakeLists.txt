kloupe_room(analysis USES isa LIBRARIES kloupe::llvm)
