#include "debug/dap/connection.h"

#include "support/error.h"

#include <poll.h>
#include <unistd.h>

namespace kloupe::debug::dap {

Connection::Connection(std::function<void()> arrived)
    : onArrival(std::move(arrived)), reader([this](const std::stop_token &stop) {
        try {
          readAll(stop);
          end("");
        } catch (const std::exception &error) {
          end(fmt::format("standard input is not the Debug Adapter Protocol: {}", error.what()));
        }
      }) {}

void Connection::end(const std::string &problem) {
  std::scoped_lock lock(mutex);
  ended = true;
  if (failure.empty())
    failure = problem;
  changed.notify_one();
  onArrival();
}

void Connection::readAll(const std::stop_token &stop) {
  RequestReader stream;
  std::array<char, 65536> block;
  while (!stop.stop_requested()) {
    pollfd input{STDIN_FILENO, POLLIN};
    if (::poll(&input, 1, 50) <= 0)
      continue;
    ssize_t count = ::read(STDIN_FILENO, block.data(), block.size());
    if (count <= 0)
      return stream.finish();
    stream.add({block.data(), static_cast<size_t>(count)});
    while (std::optional<Json> request = stream.next()) {
      std::scoped_lock lock(mutex);
      requests.push_back(std::move(*request));
      changed.notify_one();
      onArrival();
    }
  }
}

std::optional<Json> Connection::receive() {
  std::unique_lock lock(mutex);
  changed.wait(lock, [&] { return ended || !requests.empty(); });
  if (requests.empty() && !failure.empty())
    fail("{}", failure);
  if (requests.empty())
    return std::nullopt;
  Json request = std::move(requests.front());
  requests.pop_front();
  return request;
}

std::optional<Json> Connection::peek() {
  std::scoped_lock lock(mutex);
  return requests.empty() ? std::nullopt : std::optional(requests.front());
}

bool Connection::hasEnded() {
  std::scoped_lock lock(mutex);
  return ended;
}

void Connection::send(Json message) {
  std::scoped_lock lock(sending);
  message["seq"] = ++sequence;
  try {
    output.write(framed(message));
    output.flush();
  } catch (const Error &) {
    lostOutput = std::current_exception();
    end("");
  }
}

void Connection::checkOutput() {
  std::scoped_lock lock(sending);
  if (lostOutput)
    std::rethrow_exception(lostOutput);
}

void Connection::respond(const Json &request, Json body) {
  send({{"type", "response"},
        {"request_seq", request["seq"]},
        {"command", request["command"]},
        {"success", true},
        {"body", body.is_null() ? Json::object() : std::move(body)}});
}

void Connection::refuse(const Json &request, const std::string &message) {
  send({{"type", "response"},
        {"request_seq", request["seq"]},
        {"command", request["command"]},
        {"success", false},
        {"message", message},
        {"body", Json::object()}});
}

void Connection::notify(std::string_view event, Json body) {
  send({{"type", "event"}, {"event", event}, {"body", std::move(body)}});
}

} // namespace kloupe::debug::dap
