// Gives each documented entry point its public name. The build expands KLOUPE_EXPORT for each name
// in the lists beside this file.
//
// The code behind NAME is the pointer kloupe_NAME, which entry.h defines in libcuda.so.1; where a
// runtime's version differs, it is kloupe_NAME_in12. A name that has neither returns "not
// supported". The dynamic linker makes the choice, so a call goes straight to its code, whatever it
// takes.
#pragma once

using KloupeFunction = int (*)();

extern "C" [[gnu::visibility("default")]] int kloupe_unsupported(const char *name) noexcept;

#define KLOUPE_EXPORT(name, body, own)                                                             \
  extern "C" {                                                                                     \
  [[gnu::weak, gnu::visibility("default")]] extern const KloupeFunction kloupe_##body,             \
      kloupe_##own;                                                                                \
  static int lack_##name() { return kloupe_unsupported(#name); }                                   \
  [[gnu::used]] static KloupeFunction choose_##name() {                                            \
    if (&kloupe_##own)                                                                             \
      return kloupe_##own;                                                                         \
    return &kloupe_##body ? kloupe_##body : lack_##name;                                           \
  }                                                                                                \
  [[gnu::visibility("default"), gnu::ifunc("choose_" #name)]] int name();                          \
  }
