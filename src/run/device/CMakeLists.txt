kloupe_room(device USES kernel LIBRARIES Threads::Threads)
