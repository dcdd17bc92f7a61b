kloupe_room(inspect USES assemble hostcode render LIBRARIES kloupe::llvm)
