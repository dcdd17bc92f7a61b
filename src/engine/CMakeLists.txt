kloupe_room(engine USES compile launch LIBRARIES kloupe::llvm Threads::Threads)
