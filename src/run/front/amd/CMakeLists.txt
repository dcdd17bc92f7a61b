kloupe_room(front_amd USES analysis assemble device)
if(KLOUPE_SANITIZE)
  # Instrumented loops cannot be vectorized as their pragmas ask.
  target_compile_options(kloupe_front_amd PRIVATE -Wno-pass-failed)
endif()
