// The OpenCL API, every version of it.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#include <CL/cl.h>

#include <cstring>
#include <string>
#include <vector>

namespace kloupe::launch {

/// "CL_INVALID_VALUE", or the number if it has no name.
std::string errorName(cl_int code);

/// Fails with the error's name unless `code` is CL_SUCCESS.
void require(cl_int code, std::string_view action);

// Each of these calls a clGet*Info function with `keys` in front of its last three parameters, and
// gives a zero or empty result if that fails.

template <typename Value, typename Function, typename... Keys>
Value query(Function function, Keys... keys) {
  Value value{};
  return function(keys..., sizeof(Value), &value, nullptr) == CL_SUCCESS ? value : Value{};
}

template <typename Value, typename Function, typename... Keys>
std::vector<Value> queryList(Function function, Keys... keys) {
  size_t size = 0;
  if (function(keys..., 0, nullptr, &size) != CL_SUCCESS || size < sizeof(Value))
    return {};
  std::vector<Value> values(size / sizeof(Value));
  if (function(keys..., values.size() * sizeof(Value), values.data(), nullptr) != CL_SUCCESS)
    return {};
  return values;
}

template <typename Function, typename... Keys>
std::string queryText(Function function, Keys... keys) {
  const std::vector<char> letters = queryList<char>(function, keys...);
  return letters.empty() ? ""
                         : std::string(letters.data(), ::strnlen(letters.data(), letters.size()));
}

} // namespace kloupe::launch
