kloupe_room(host USES session findings LIBRARIES kloupe::llvm)
