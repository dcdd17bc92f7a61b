kloupe_room(kernel USES findings launch model)
