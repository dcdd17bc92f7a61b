#include "serve/signals.h"

#include <cerrno>

namespace kloupe::serve {
namespace {

constexpr std::array relayed{SIGINT, SIGTERM, SIGHUP};

std::atomic<int> application;
std::atomic<int> latest;
std::atomic<std::atomic<bool> *> cancelFlag;

void relay(int signal, siginfo_t *origin, void * /*context*/) {
  const int savedErrno = errno;
  const bool repeated = latest.exchange(signal) != 0;
  if (std::atomic<bool> *cancel = cancelFlag)
    *cancel = true;
  if (repeated)
    ::kill(application, SIGKILL);
  else if (origin->si_code != SI_KERNEL) // The terminal has told the application itself.
    ::kill(application, signal);
  errno = savedErrno;
}

} // namespace

SignalRelay::SignalRelay(int process, std::atomic<bool> *cancel) {
  application = process;
  cancelFlag = cancel;
  latest = 0;
  struct sigaction action{};
  action.sa_sigaction = relay;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  for (size_t index = 0; index < relayed.size(); ++index) {
    ::sigaction(relayed[index], nullptr, &previous[index]);
    if (previous[index].sa_handler != SIG_IGN) // As under nohup.
      ::sigaction(relayed[index], &action, nullptr);
  }
}

SignalRelay::~SignalRelay() {
  for (size_t index = 0; index < relayed.size(); ++index)
    ::sigaction(relayed[index], &previous[index], nullptr);
}

int SignalRelay::received() { return latest; }

} // namespace kloupe::serve
