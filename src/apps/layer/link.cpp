// Each message borrows a connection from a pool, so that threads never wait for each other here.
#include "layer/link.h"

#include "layer/table.h"
#include "support/terminal.h"

#include <cstdio>

#include <poll.h>
#include <pthread.h>

namespace kloupe::layer {
namespace {

struct Link {
  std::string folder;
  std::shared_ptr<protocol::SharedPage> page;
  std::atomic<bool> open = false;
  std::list<protocol::Connection> idle;
  std::list<protocol::Connection> busy;
};

Link &link() { return immortal<Link>(); }

void print(const std::string &text) {
  std::fprintf(stderr, "kloupe: warning: %s\n", printable(text).c_str());
}

void closeLink(const std::exception &cause) {
  if (link().open.exchange(false))
    print(fmt::format("cannot reach kloupe ({}); launches now run on the driver", cause.what()));
}

/// A child must not share its parent's connections, nor inherit a lock that another thread held.
void prepareForForks() {
  ::pthread_atfork(StateLock::acquire, StateLock::release, [] {
    StateLock::release();
    link().idle.clear();
    link().busy.clear();
  });
}

std::list<protocol::Connection>::iterator borrow() {
  const StateLock lock;
  if (link().idle.empty())
    link().idle.push_back(protocol::Connection::to(link().folder));
  link().busy.splice(link().busy.begin(), link().idle, link().idle.begin());
  return link().busy.begin();
}

} // namespace

void openLink() {
  prepareForForks();
  const char *folder = std::getenv(protocol::sessionVariable);
  if (!folder)
    return;
  link().folder = folder;
  link().open = true;
  try {
    link().idle.push_back(protocol::Connection::to(folder));
    link().page = protocol::mapSharedPage(folder);
  } catch (const std::exception &error) {
    closeLink(error);
  }
}

protocol::SharedPage *sharedPage() { return link().open ? link().page.get() : nullptr; }

protocol::Wishes wishes() {
  const protocol::SharedPage *page = sharedPage();
  return page ? page->wishes : protocol::Wishes{};
}

Question::Question(const protocol::Message &message) {
  if (!link().open)
    return;
  try {
    connection = borrow();
    (*connection)->send(message);
  } catch (const std::exception &error) {
    closeLink(error);
    drop();
  }
}

Question::~Question() { drop(); }

void Question::drop() {
  const StateLock lock;
  if (connection)
    link().busy.erase(*std::exchange(connection, std::nullopt));
}

bool Question::isAnswered() const {
  constexpr int milliseconds = 20;
  pollfd reply{connection ? (*connection)->descriptor() : -1, POLLIN};
  return !connection || ::poll(&reply, 1, milliseconds) > 0;
}

bool Question::receive(void (*read)(protocol::Connection &, void *), void *reply) {
  if (!connection)
    return false;
  try {
    read(**connection, reply);
  } catch (const std::exception &error) {
    closeLink(error);
    return false;
  }
  const StateLock lock;
  link().idle.splice(link().idle.begin(), link().busy, *std::exchange(connection, std::nullopt));
  return true;
}

void report(Breaches breaches) {
  for (protocol::RuleBroken &breach : breaches)
    ask(std::move(breach));
}

void reportTrouble(const std::string &text) noexcept {
  try {
    if (!ask(protocol::Trouble{text}))
      print(text);
  } catch (const std::bad_alloc &) {
    std::fputs("kloupe: warning: the layer is out of memory\n", stderr);
  }
}

} // namespace kloupe::layer
