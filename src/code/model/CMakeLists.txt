kloupe_room(model USES support)
