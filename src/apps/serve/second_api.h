// An API besides OpenCL, whose library in the application has a socket and messages of its own.
#pragma once

#include "protocol/transport.h"
#include "serve/handler.h"

namespace kloupe::serve {

/// With one of the application's processes. Calls come on the thread of Session::run().
class Conversation {
public:
  virtual ~Conversation() = default;
  /// Receives one message and sends its reply.
  virtual void answer(protocol::Connection &connection) = 0;
  /// The process has closed its connection.
  virtual void end() = 0;
  /// As Handler::abandonRun(), and likewise on another thread.
  virtual void abandonRun() = 0;
};

class SecondApi {
public:
  virtual ~SecondApi() = default;
  /// The folder of its socket, inside the session's.
  virtual std::string_view folderName() const = 0;
  /// Launches are numbered from `page`, and offered to `handler`.
  virtual std::unique_ptr<Conversation> accept(int process, Handler &handler,
                                               protocol::SharedPage &page) = 0;
};

} // namespace kloupe::serve
