kloupe_room(reduce HEADERS clang USES engine LIBRARIES kloupe::clang)
kloupe_embed(kloupe_reduce hostSupport host_support.c)
kloupe_embed(kloupe_reduce hostSvmSupport host_svm_support.c)
