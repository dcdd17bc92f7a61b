#include "debug/dap/connection.h"

#include "support/error.h"
#include "support/text.h"

#include <charconv>

#include <poll.h>
#include <strings.h>
#include <unistd.h>

namespace kloupe::debug::dap {
namespace {

constexpr size_t longestHeader = 4096;
constexpr size_t longestMessage = size_t{16} << 20;
constexpr int deepestMessage = 64;

size_t contentLength(std::string_view header) {
  constexpr std::string_view field = "Content-Length:";
  for (std::string_view line : splitLines(header)) {
    if (line.size() < field.size() || ::strncasecmp(line.data(), field.data(), field.size()) != 0)
      continue;
    std::string_view digits = trim(line.substr(field.size()));
    size_t length = SIZE_MAX;
    if (std::from_chars(digits.begin(), digits.end(), length).ptr != digits.end() ||
        length > longestMessage)
      fail("'{}' is not a length of at most {} bytes", line, longestMessage);
    return length;
  }
  fail("a message has no Content-Length header");
}

/// Takes a message off `pending`, if a whole one is there.
std::optional<Json> takeMessage(std::string &pending) {
  size_t headerEnd = pending.find("\r\n\r\n");
  if (std::min(headerEnd, pending.size()) > longestHeader)
    fail("a message has no end of its header");
  if (headerEnd == pending.npos)
    return std::nullopt;
  size_t start = headerEnd + 4;
  size_t length = contentLength(std::string_view(pending).substr(0, headerEnd));
  if (pending.size() - start < length)
    return std::nullopt;
  Json message =
      Json::parse(std::string_view(pending).substr(start, length), [](int depth, auto, auto &) {
        if (depth > deepestMessage)
          fail("a message is nested more than {} deep", deepestMessage);
        return true;
      });
  pending.erase(0, start + length);
  return message;
}

bool isRequest(const Json &message) {
  return message.value("type", "") == "request" && message.at("command").is_string() &&
         message.at("seq").is_number();
}

} // namespace

Connection::Connection(std::function<void()> arrived)
    : onArrival(std::move(arrived)), reader([this](const std::stop_token &stop) {
        std::string problem;
        try {
          readAll(stop);
        } catch (const std::exception &error) {
          problem = error.what();
        }
        std::scoped_lock lock(mutex);
        ended = true;
        failure = problem;
        changed.notify_one();
        onArrival();
      }) {}

void Connection::readAll(const std::stop_token &stop) {
  std::string pending;
  std::array<char, 65536> block;
  while (!stop.stop_requested()) {
    pollfd input{STDIN_FILENO, POLLIN};
    if (::poll(&input, 1, 50) <= 0)
      continue;
    ssize_t count = ::read(STDIN_FILENO, block.data(), block.size());
    if (count <= 0 && !trim(pending).empty())
      fail("the input ends inside a message");
    if (count <= 0)
      return;
    pending.append(block.data(), count);
    while (std::optional<Json> message = takeMessage(pending)) {
      std::scoped_lock lock(mutex);
      if (isRequest(*message))
        requests.push_back(std::move(*message));
      changed.notify_one();
      onArrival();
    }
  }
}

std::optional<Json> Connection::receive() {
  std::unique_lock lock(mutex);
  changed.wait(lock, [&] { return ended || !requests.empty(); });
  if (requests.empty() && !failure.empty())
    fail("standard input is not the Debug Adapter Protocol: {}", failure);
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
  std::string text = message.dump(-1, ' ', false, Json::error_handler_t::replace);
  output.print("Content-Length: {}\r\n\r\n{}", text.size(), text);
  output.flush();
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
