kloupe_room(native USES render replay LIBRARIES kloupe::llvm Threads::Threads)
