kloupe_room(clsource USES launch)
