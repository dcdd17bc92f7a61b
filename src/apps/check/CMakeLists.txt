kloupe_room(check USES engine serve LIBRARIES kloupe::llvm)
