// The Debug Adapter Protocol's base layer: JSON messages, each after a Content-Length header.
#pragma once

#include <nlohmann/json.hpp>

#include <optional>

namespace kloupe::debug::dap {

using Json = nlohmann::json;

/// Finds the requests in a stream that comes in pieces. Fails on a stream that is not the protocol.
class RequestReader {
public:
  void add(std::string_view piece) { pending.append(piece); }
  /// The next request, if the whole of it has come. It has a `command` and a `seq`.
  std::optional<Json> next();
  /// Call at the end of the stream.
  void finish() const;

private:
  std::optional<Json> takeMessage();

  std::string pending;
};

/// The message with its header, in ASCII.
std::string framed(const Json &message);

} // namespace kloupe::debug::dap
