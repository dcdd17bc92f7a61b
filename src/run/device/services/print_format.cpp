#include "device/services/print_format.h"

#include "launch/scalar.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdio>

namespace kloupe::engine {
namespace {

constexpr int maxWidth = 4096;

struct Conversion {
  std::string flags;
  int width = 0;
  int precision = -1;
  unsigned lanes = 1;
  unsigned size = sizeof(int32_t); ///< Of an integer.
  bool hasSize = false;
  char letter = 0;
};

bool take(std::string_view &text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  text.remove_prefix(found ? prefix.size() : 0);
  return found;
}

int takeNumber(std::string_view &text) {
  unsigned number = 0;
  text.remove_prefix(std::from_chars(text.begin(), text.end(), number).ptr - text.begin());
  return std::min<unsigned>(number, maxWidth);
}

/// `text` follows a '%', and loses the conversion.
Conversion takeConversion(std::string_view &text, unsigned addressSize) {
  Conversion conversion;
  conversion.flags = text.substr(0, text.find_first_not_of("-+ #0"));
  text.remove_prefix(conversion.flags.size());
  conversion.width = takeNumber(text);
  if (take(text, "."))
    conversion.precision = takeNumber(text);
  if (take(text, "v"))
    conversion.lanes = takeNumber(text);
  conversion.hasSize = text.starts_with('h') || text.starts_with('l');
  if (take(text, "hh"))
    conversion.size = 1;
  else if (take(text, "ll") || take(text, "l"))
    conversion.size = 8;
  else if (take(text, "z"))
    conversion.size = addressSize;
  else if (!take(text, "hl") && take(text, "h"))
    conversion.size = 2;
  if (!text.empty()) {
    conversion.letter = text.front();
    text.remove_prefix(1);
  }
  if (conversion.letter == 's' || conversion.letter == 'p')
    conversion.size = addressSize;
  return conversion;
}

template <typename Value>
void append(std::string &out, const Conversion &conversion, const char *length, Value value) {
  const std::string format = "%" + conversion.flags + "*.*" + length + conversion.letter;
  const int size =
      std::snprintf(nullptr, 0, format.c_str(), conversion.width, conversion.precision, value);
  const size_t start = out.size();
  out.resize(start + std::max(size, 0));
  std::snprintf(out.data() + start, size + 1, format.c_str(), conversion.width,
                conversion.precision, value);
}

/// False if the letter is not one for numbers.
bool appendNumber(std::string &out, const Conversion &conversion, unsigned laneSize,
                  uint64_t bits) {
  const auto isOneOf = [&](std::string_view letters) {
    return letters.find(conversion.letter) != std::string_view::npos;
  };
  const unsigned unused = 64 - 8 * std::clamp(laneSize, 1U, conversion.size);
  if (isOneOf("di")) {
    append(out, conversion, "ll", static_cast<long long>(bits << unused) >> unused);
  } else if (isOneOf("ouxX")) {
    append(out, conversion, "ll", static_cast<unsigned long long>(bits << unused >> unused));
  } else if (isOneOf("fFeEgGaA")) {
    using launch::Scalar;
    const Scalar scalar = laneSize == 2   ? Scalar::Half
                          : laneSize == 4 ? Scalar::Float
                                          : Scalar::Double;
    append(out, conversion, "",
           launch::loadNumber(scalar, reinterpret_cast<const uint8_t *>(&bits)));
  } else if (isOneOf("c")) {
    append(out, conversion, "", static_cast<int>(bits));
  } else if (isOneOf("p")) {
    out += fmt::format("{:#x}", bits);
  } else {
    return false;
  }
  return true;
}

std::string describe(const PrintArgument &argument) {
  const std::string scalar = fmt::format("{}-bit {}", 8 * argument.laneSize,
                                         argument.isFloat ? "floating-point number" : "integer");
  if (argument.lanes.size() > 1)
    return fmt::format("a vector of {} {}s", argument.lanes.size(), scalar);
  // A scalar float arrives as a double.
  return argument.isFloat ? "a floating-point number" : "a " + scalar;
}

bool takes(const Conversion &conversion, const PrintArgument &argument) {
  const bool wantsFloat = std::string_view("fFeEgGaA").find(conversion.letter) != std::string::npos;
  if (argument.lanes.size() != conversion.lanes || argument.isFloat != wantsFloat)
    return false;
  if (conversion.lanes > 1)
    return !conversion.hasSize || argument.laneSize == conversion.size;
  if (conversion.letter == 's' || conversion.letter == 'p')
    return argument.laneSize == conversion.size;
  return wantsFloat || (argument.laneSize == sizeof(uint64_t)) == (conversion.size == 8);
}

std::string faultOf(std::string_view text, const Conversion &conversion,
                    const PrintArgument *argument) {
  if (std::string_view("diouxXfFeEgGaAcsp").find(conversion.letter) == std::string::npos)
    return fmt::format("`{}` is no conversion of OpenCL C's printf", text);
  if (!argument)
    return fmt::format("printf has no argument for `{}`", text);
  return takes(conversion, *argument)
             ? ""
             : fmt::format("printf's `{}` is given {}", text, describe(*argument));
}

} // namespace

Printed formatPrint(std::string_view format, std::span<const PrintArgument> arguments,
                    const std::function<std::string(uint64_t)> &stringAt, uint64_t room,
                    unsigned addressSize) {
  Printed printed;
  std::string &out = printed.text;
  size_t next = 0;
  for (std::string_view rest = format; !rest.empty() && out.size() <= room;) {
    const std::string_view start = rest;
    if (take(rest, "%%") || !take(rest, "%")) {
      out += start.front();
      rest.remove_prefix(rest.size() == start.size() ? 1 : 0);
      continue;
    }
    const Conversion conversion = takeConversion(rest, addressSize);
    const PrintArgument *argument = next < arguments.size() ? &arguments[next++] : nullptr;
    if (printed.fault.empty())
      printed.fault = faultOf(start.substr(0, start.size() - rest.size()), conversion, argument);
    bool fits = argument && argument->lanes.size() == conversion.lanes;
    if (fits && conversion.letter == 's') {
      append(out, conversion, "", stringAt(argument->lanes.front()).c_str());
    } else {
      for (unsigned lane = 0; fits && lane < conversion.lanes; ++lane) {
        out += lane == 0 ? "" : ",";
        fits = appendNumber(out, conversion, argument->laneSize, argument->lanes[lane]);
      }
    }
    if (!fits)
      out += start.substr(0, start.size() - rest.size());
    printed.valid &= fits;
  }
  return printed;
}

} // namespace kloupe::engine
