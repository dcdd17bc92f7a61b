// The adapter's end of the conversation with an editor.
#pragma once

#include "debug/dap/framing.h"
#include "support/files.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace kloupe::debug::dap {

/// Talks on standard input and output. Any thread may send, and sending never throws.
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
  /// Fails if a message could not be written, which also ends the input.
  void checkOutput();

private:
  void readAll(const std::stop_token &stop);
  void send(Json message);
  void end(const std::string &problem);

  std::function<void()> onArrival;
  std::mutex mutex;
  std::condition_variable changed;
  std::deque<Json> requests;
  bool ended = false;
  std::string failure;

  std::mutex sending;
  Output output;
  int sequence = 0;
  std::exception_ptr lostOutput;
  std::jthread reader;
};

} // namespace kloupe::debug::dap
