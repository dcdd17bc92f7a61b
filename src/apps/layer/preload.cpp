// The way in for loaders that have no layers: with LD_PRELOAD, these definitions of the API come
// before the loader's, and the loader's take the place of the layer below.
#include "layer/entry.h"
#include "layer/functions.h"

#include <tuple>

#include <dlfcn.h>

namespace kloupe::layer {
namespace {

/// A loader that came in with a plug-in, as it does in Python, is not next in the search order.
void *findInLoader(const char *name) {
  if (void *next = ::dlsym(RTLD_NEXT, name))
    return next;
  static void *const loader = ::dlopen("libOpenCL.so.1", RTLD_LAZY | RTLD_LOCAL);
  return loader ? ::dlsym(loader, name) : nullptr;
}

const cl_icd_dispatch &preloaded() {
  static const cl_icd_dispatch &table = []() -> const cl_icd_dispatch & {
    static cl_icd_dispatch loader;
#define KLOUPE_FIND(name, count)                                                                   \
  loader.name = reinterpret_cast<decltype(loader.name)>(findInLoader(#name));
    KLOUPE_OPENCL_FUNCTIONS(KLOUPE_FIND)
    return startLayer(loader);
  }();
  return table;
}

template <typename Pointer> struct Signature;
template <typename Returned, typename... Args> struct Signature<Returned (*)(Args...)> {
  using Result = Returned;
  template <size_t index> using Parameter = std::tuple_element_t<index, std::tuple<Args...>>;
};

} // namespace
} // namespace kloupe::layer

#define KLOUPE_SIGNATURE(name) kloupe::layer::Signature<decltype(cl_icd_dispatch::name)>
#define KLOUPE_TYPE(name, index) KLOUPE_SIGNATURE(name)::Parameter<index>
#define KLOUPE_PARAMETERS_0(name)
#define KLOUPE_ARGUMENTS_0
#define KLOUPE_PARAMETERS_1(name) KLOUPE_TYPE(name, 0) a0
#define KLOUPE_ARGUMENTS_1 a0
#define KLOUPE_PARAMETERS_2(name) KLOUPE_PARAMETERS_1(name), KLOUPE_TYPE(name, 1) a1
#define KLOUPE_ARGUMENTS_2 KLOUPE_ARGUMENTS_1, a1
#define KLOUPE_PARAMETERS_3(name) KLOUPE_PARAMETERS_2(name), KLOUPE_TYPE(name, 2) a2
#define KLOUPE_ARGUMENTS_3 KLOUPE_ARGUMENTS_2, a2
#define KLOUPE_PARAMETERS_4(name) KLOUPE_PARAMETERS_3(name), KLOUPE_TYPE(name, 3) a3
#define KLOUPE_ARGUMENTS_4 KLOUPE_ARGUMENTS_3, a3
#define KLOUPE_PARAMETERS_5(name) KLOUPE_PARAMETERS_4(name), KLOUPE_TYPE(name, 4) a4
#define KLOUPE_ARGUMENTS_5 KLOUPE_ARGUMENTS_4, a4
#define KLOUPE_PARAMETERS_6(name) KLOUPE_PARAMETERS_5(name), KLOUPE_TYPE(name, 5) a5
#define KLOUPE_ARGUMENTS_6 KLOUPE_ARGUMENTS_5, a5
#define KLOUPE_PARAMETERS_7(name) KLOUPE_PARAMETERS_6(name), KLOUPE_TYPE(name, 6) a6
#define KLOUPE_ARGUMENTS_7 KLOUPE_ARGUMENTS_6, a6
#define KLOUPE_PARAMETERS_8(name) KLOUPE_PARAMETERS_7(name), KLOUPE_TYPE(name, 7) a7
#define KLOUPE_ARGUMENTS_8 KLOUPE_ARGUMENTS_7, a7
#define KLOUPE_PARAMETERS_9(name) KLOUPE_PARAMETERS_8(name), KLOUPE_TYPE(name, 8) a8
#define KLOUPE_ARGUMENTS_9 KLOUPE_ARGUMENTS_8, a8
#define KLOUPE_PARAMETERS_10(name) KLOUPE_PARAMETERS_9(name), KLOUPE_TYPE(name, 9) a9
#define KLOUPE_ARGUMENTS_10 KLOUPE_ARGUMENTS_9, a9
#define KLOUPE_PARAMETERS_11(name) KLOUPE_PARAMETERS_10(name), KLOUPE_TYPE(name, 10) a10
#define KLOUPE_ARGUMENTS_11 KLOUPE_ARGUMENTS_10, a10
#define KLOUPE_PARAMETERS_12(name) KLOUPE_PARAMETERS_11(name), KLOUPE_TYPE(name, 11) a11
#define KLOUPE_ARGUMENTS_12 KLOUPE_ARGUMENTS_11, a11
#define KLOUPE_PARAMETERS_13(name) KLOUPE_PARAMETERS_12(name), KLOUPE_TYPE(name, 12) a12
#define KLOUPE_ARGUMENTS_13 KLOUPE_ARGUMENTS_12, a12
#define KLOUPE_PARAMETERS_14(name) KLOUPE_PARAMETERS_13(name), KLOUPE_TYPE(name, 13) a13
#define KLOUPE_ARGUMENTS_14 KLOUPE_ARGUMENTS_13, a13

#define KLOUPE_EXPORT(name, count)                                                                 \
  extern "C" [[gnu::visibility("default")]] KLOUPE_SIGNATURE(name)::Result name(                   \
      KLOUPE_PARAMETERS_##count(name)) {                                                           \
    return kloupe::layer::preloaded().name(KLOUPE_ARGUMENTS_##count);                              \
  }
KLOUPE_OPENCL_FUNCTIONS(KLOUPE_EXPORT)
