// The Debug Adapter Protocol's base layer: JSON messages with a Content-Length header.
#pragma once

#include "support/files.h"

#include <nlohmann/json.hpp>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace kloupe::debug::dap {

using Json = nlohmann::json;

/// Talks on standard input and output. Any thread may send.
class Connection {
public:
  /// Starts to read. `arrived` is called, on another thread, for each request and at the end.
  explicit Connection(std::function<void()> arrived);

  /// Waits for the next request; nothing at the end of the input. Fails if the input is not DAP.
  std::optional<Json> receive();
  /// The next request, without taking it, if one has come.
  std::optional<Json> peek();
  bool hasEnded();

  void respond(const Json &request, Json body);
  void refuse(const Json &request, const std::string &message);
  void notify(std::string_view event, Json body = Json::object());

private:
  void readAll(const std::stop_token &stop);
  void send(Json message);

  std::function<void()> onArrival;
  std::mutex mutex;
  std::condition_variable changed;
  std::deque<Json> requests;
  bool ended = false;
  std::string failure;

  std::mutex sending;
  Output output;
  int sequence = 0;
  std::jthread reader;
};

} // namespace kloupe::debug::dap
