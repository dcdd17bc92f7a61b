#include "debug/dap/output_relay.h"

#include "support/error.h"

#include <bit>

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

namespace kloupe::debug::dap {
namespace {

/// The length of `text` without a last UTF-8 character of which only the start is there.
size_t wholeCharacters(std::string_view text) {
  for (size_t back = 1; back <= std::min<size_t>(text.size(), 3); ++back)
    if (size_t length = std::countl_one(static_cast<uint8_t>(text[text.size() - back]));
        length != 1)
      return text.size() - (length > back && length <= 4 ? back : 0);
  return text.size();
}

} // namespace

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
  ssize_t count = ::read(ends[0], block.data(), block.size());
  if (count <= 0)
    return;
  std::string text = unfinished + std::string(block.data(), count);
  size_t whole = wholeCharacters(text);
  unfinished = text.substr(whole);
  if (whole > 0)
    receive(std::string_view(text).substr(0, whole));
}

} // namespace kloupe::debug::dap
