// The layer's line to kloupe. Without one, because there never was a kloupe or because it has died,
// the application simply runs on its driver.
#pragma once

#include "protocol/messages.h"
#include "protocol/transport.h"

namespace kloupe::layer {

/// Joins the session that the environment names, if any.
void openLink();
/// Null if there is no link.
protocol::SharedPage *sharedPage();

/// Sends the message and waits for `receive` to read the reply. False if there is no link.
bool exchange(const protocol::Message &message, void (*receive)(protocol::Connection &, void *),
              void *reply);

/// `message` must hold a Request, and stays whole.
template <typename Request>
std::optional<typename Request::Reply> askWith(const protocol::Message &message) {
  using Reply = typename Request::Reply;
  Reply reply;
  const auto receive = [](protocol::Connection &connection, void *into) {
    *static_cast<Reply *>(into) = connection.receive<Reply>();
  };
  return exchange(message, receive, &reply) ? std::optional(std::move(reply)) : std::nullopt;
}

template <typename Request> std::optional<typename Request::Reply> ask(Request request) {
  return askWith<Request>(std::move(request));
}

/// Tells the user, through kloupe if it is there.
void reportTrouble(const std::string &text) noexcept;

} // namespace kloupe::layer
