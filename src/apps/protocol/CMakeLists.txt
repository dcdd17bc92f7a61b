kloupe_room(protocol USES launch)
