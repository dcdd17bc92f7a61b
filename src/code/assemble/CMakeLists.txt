kloupe_room(assemble HEADERS objects USES isa LIBRARIES kloupe::llvm)
