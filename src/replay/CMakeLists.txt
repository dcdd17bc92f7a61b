kloupe_room(replay USES launch)
