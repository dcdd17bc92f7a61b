kloupe_room(reduce USES engine LIBRARIES kloupe::clang)
kloupe_embed(kloupe_reduce hostSupport host_support.c)
kloupe_embed(kloupe_reduce hostSvmSupport host_svm_support.c)
