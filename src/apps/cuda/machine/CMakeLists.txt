kloupe_room(cuda_machine USES cuda_protocol engine serve LIBRARIES kloupe_check kloupe_formats)
