kloupe_room(isa HEADERS objects USES formats LIBRARIES kloupe::llvm)
