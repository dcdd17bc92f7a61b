kloupe_room(front_amd USES analysis assemble device)
