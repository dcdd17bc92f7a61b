// JSON output. It streams, so a listing of any size needs no memory.
#pragma once

#include "support/files.h"

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

namespace kloupe::render {

/// LLVM's JSON stream, without its header. Text that is not UTF-8 is repaired, and every
/// control character is escaped.
class Json {
public:
  using Body = std::function<void()>;

  /// Writes a command's whole result: one object, "schema": 1 and then `fields`.
  static void document(Output &output, const std::function<void(Json &)> &fields);
  /// Writes the one value that `content` makes, for JSON of another shape than ours.
  static void write(Output &output, const std::function<void(Json &)> &content);
  /// The same inside an HTML <script> element, which no text in it can close.
  static void writeInPage(Output &output, const std::function<void(Json &)> &content);

  void value(std::string_view text);
  void value(const char *text) { value(std::string_view(text)); }
  void value(bool truth);
  void value(int64_t number);
  void value(uint64_t number);
  void value(double number);
  void value(std::nullptr_t);
  template <std::signed_integral T> void value(T number) { value(int64_t{number}); }
  template <std::unsigned_integral T> void value(T number) { value(uint64_t{number}); }
  void object(const Body &fields);
  void array(const Body &elements);

  template <typename T> void field(std::string_view name, const T &content) {
    beginField(name);
    value(content);
    endField();
  }
  /// Left out if there is no value.
  template <typename T> void field(std::string_view name, const std::optional<T> &content) {
    if (content)
      field(name, *content);
  }
  void object(std::string_view name, const Body &fields);
  void array(std::string_view name, const Body &elements);
  /// An array of plain values.
  template <typename Range> void list(std::string_view name, const Range &values) {
    array(name, [&] {
      for (const auto &element : values)
        value(element);
    });
  }

private:
  struct Stream;
  explicit Json(Stream &target) : stream(target) {}
  void beginField(std::string_view name);
  void endField();

  Stream &stream;
};

} // namespace kloupe::render
