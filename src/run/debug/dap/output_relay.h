// A pipe for one of the application's output streams, since the adapter's own carry the protocol.
#pragma once

#include <array>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

namespace kloupe::debug::dap {

class OutputRelay {
public:
  /// `receiver` gets the text as it comes, on another thread.
  explicit OutputRelay(std::function<void(std::string_view)> receiver);
  ~OutputRelay();

  /// For the application to write to.
  int descriptor() const { return ends[1]; }
  /// Passes on all that has been written so far.
  void drain();

private:
  std::function<void(std::string_view)> receive;
  std::array<int, 2> ends{};
  std::mutex mutex;
  std::string unfinished; ///< An application's buffer can end inside a character.
  std::jthread pump;
};

} // namespace kloupe::debug::dap
