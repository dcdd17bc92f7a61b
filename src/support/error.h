// The one error type. Library code throws it; only a program's edge catches and prints it.
// It must never unwind through LLVM, JIT-compiled or C frames: catch it inside any callback.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace kloupe {

/// Input that cannot be used, or a request that cannot be met. The text names the place and cause.
class Error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args &&...args) {
  throw Error(fmt::format(message, std::forward<Args>(args)...));
}

/// Fails with "`action`: " and the description of errno.
[[noreturn]] void failWithErrno(std::string_view action);

/// Runs `work`, and puts "`place`: " in front of any error that it throws.
template <typename Work> decltype(auto) withContext(std::string_view place, Work &&work) {
  try {
    return std::forward<Work>(work)();
  } catch (const Error &error) {
    fail("{}: {}", place, error.what());
  }
}

} // namespace kloupe
