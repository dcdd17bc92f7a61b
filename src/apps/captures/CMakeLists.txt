kloupe_room(captures USES launch render)
