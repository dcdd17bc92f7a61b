kloupe_room(device USES kernel engine LIBRARIES Threads::Threads)
