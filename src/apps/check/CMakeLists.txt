kloupe_room(check HEADERS ir USES driver engine serve LIBRARIES kloupe::llvm)
