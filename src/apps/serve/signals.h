// What Ctrl-C and `kill` do while an application runs to its end under `check` or `capture`.
#pragma once

#include <array>
#include <atomic>
#include <csignal>

namespace kloupe::serve {

/// While one exists, SIGINT, SIGTERM and SIGHUP go on to the application and leave kloupe alive to
/// report. The second such signal kills the application.
class SignalRelay {
public:
  /// Each signal also sets `cancel`, if that is given.
  explicit SignalRelay(int process, std::atomic<bool> *cancel = nullptr);
  ~SignalRelay();
  SignalRelay(const SignalRelay &) = delete;
  SignalRelay &operator=(const SignalRelay &) = delete;

  /// The latest signal, or zero.
  static int received();

private:
  std::array<struct sigaction, 3> previous{};
};

} // namespace kloupe::serve
