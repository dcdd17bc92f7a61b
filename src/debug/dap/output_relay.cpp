#include "debug/dap/output_relay.h"

#include "support/error.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

namespace kloupe::debug::dap {

OutputRelay::OutputRelay(std::function<void(std::string_view)> receiver)
    : receive(std::move(receiver)) {
  if (::pipe2(ends.data(), O_CLOEXEC) != 0 || ::fcntl(ends[0], F_SETFL, O_NONBLOCK) != 0)
    failWithErrno("cannot make a pipe");
  pump = std::jthread([this](const std::stop_token &stop) {
    while (!stop.stop_requested())
      if (pollfd readable{ends[0], POLLIN}; ::poll(&readable, 1, 50) > 0)
        drain();
  });
}

OutputRelay::~OutputRelay() {
  pump = {};
  for (int end : ends)
    ::close(end);
}

void OutputRelay::drain() {
  std::scoped_lock lock(mutex);
  // As large as the pipe, so that one read takes everything.
  std::array<char, 65536> block;
  if (ssize_t count = ::read(ends[0], block.data(), block.size()); count > 0)
    receive({block.data(), static_cast<size_t>(count)});
}

} // namespace kloupe::debug::dap
