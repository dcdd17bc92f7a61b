// The layer's line to kloupe. Without one, because there never was a kloupe or because it has died,
// the application simply runs on its driver.
#pragma once

#include "protocol/messages.h"
#include "protocol/transport.h"

#include <list>

namespace kloupe::layer {

/// Joins the session that the environment names, if any.
void openLink();
/// Null if there is no link.
protocol::SharedPage *sharedPage();

/// None if there is no link.
protocol::Wishes wishes();

/// A message that has been sent, and whose reply is still to be taken.
class Question {
public:
  explicit Question(const protocol::Message &message);
  ~Question();
  Question(const Question &) = delete;
  Question &operator=(const Question &) = delete;

  /// Waits a moment. True if take() would not have to.
  bool isAnswered() const;
  /// Nothing if there is no link.
  template <typename Reply> std::optional<Reply> take() {
    Reply reply;
    const auto read = [](protocol::Connection &from, void *into) {
      *static_cast<Reply *>(into) = from.receive<Reply>();
    };
    return receive(read, &reply) ? std::optional(std::move(reply)) : std::nullopt;
  }

private:
  bool receive(void (*read)(protocol::Connection &, void *), void *reply);
  void drop();

  std::optional<std::list<protocol::Connection>::iterator> connection;
};

template <typename Request> std::optional<typename Request::Reply> ask(Request request) {
  return Question(std::move(request)).take<typename Request::Reply>();
}

/// They are gathered under the StateLock, and reported once that is given up.
using Breaches = std::vector<protocol::RuleBroken>;
void report(Breaches breaches);

/// Tells the user, through kloupe if it is there.
void reportTrouble(const std::string &text) noexcept;

} // namespace kloupe::layer
