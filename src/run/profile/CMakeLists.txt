kloupe_room(profile USES engine render LIBRARIES kloupe::llvm)
