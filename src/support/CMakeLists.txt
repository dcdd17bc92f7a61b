kloupe_room(support)
target_link_libraries(kloupe_support PUBLIC fmt::fmt)
