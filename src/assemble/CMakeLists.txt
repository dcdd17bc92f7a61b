kloupe_room(assemble USES isa LIBRARIES kloupe::llvm)
