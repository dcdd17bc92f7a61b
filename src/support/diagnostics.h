// Where library code reports what does not stop it.
#pragma once

#include <fmt/core.h>

#include <functional>
#include <string>
#include <utility>

namespace kloupe {

enum class Severity : unsigned char {
  Note,    ///< Worth knowing; nothing is wrong.
  Warning, ///< Something is odd, but the result is whole.
  Damage,  ///< Part of the input could not be read, so the result is partial.
};

class Diagnostics {
public:
  using Handler = std::function<void(Severity, const std::string &)>;

  /// Drops every message.
  Diagnostics() = default;
  explicit Diagnostics(Handler receiver) : handler(std::move(receiver)) {}

  /// The same destination, with "`place`: " in front of each message.
  Diagnostics within(std::string place) const {
    return Diagnostics([outer = *this, place = std::move(place)](Severity s, const auto &message) {
      outer.report(s, place + ": " + message);
    });
  }

  void report(Severity severity, const std::string &message) const {
    if (handler)
      handler(severity, message);
  }
  template <typename... Args> void note(fmt::format_string<Args...> text, Args &&...args) const {
    report(Severity::Note, fmt::format(text, std::forward<Args>(args)...));
  }
  template <typename... Args> void warn(fmt::format_string<Args...> text, Args &&...args) const {
    report(Severity::Warning, fmt::format(text, std::forward<Args>(args)...));
  }
  template <typename... Args> void damage(fmt::format_string<Args...> text, Args &&...args) const {
    report(Severity::Damage, fmt::format(text, std::forward<Args>(args)...));
  }

private:
  Handler handler;
};

} // namespace kloupe
