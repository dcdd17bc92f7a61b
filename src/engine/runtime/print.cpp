// OpenCL C's printf: C's, with vectors ("%v4f") and the length "hl".
#include "engine/runtime/worker.h"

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
Conversion takeConversion(std::string_view &text) {
  Conversion conversion;
  conversion.flags = text.substr(0, text.find_first_not_of("-+ #0"));
  text.remove_prefix(conversion.flags.size());
  conversion.width = takeNumber(text);
  if (take(text, "."))
    conversion.precision = takeNumber(text);
  if (take(text, "v"))
    conversion.lanes = takeNumber(text);
  if (take(text, "hh"))
    conversion.size = 1;
  else if (take(text, "ll") || take(text, "l") || take(text, "z"))
    conversion.size = 8;
  else if (!take(text, "hl") && take(text, "h"))
    conversion.size = 2;
  if (!text.empty()) {
    conversion.letter = text.front();
    text.remove_prefix(1);
  }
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
bool appendNumber(std::string &out, const Conversion &conversion, const Operand &shape,
                  uint64_t bits) {
  const auto isOneOf = [&](std::string_view letters) {
    return letters.find(conversion.letter) != std::string_view::npos;
  };
  const unsigned unused = 64 - 8 * std::min(conversion.size, shape.laneSize);
  if (isOneOf("di")) {
    append(out, conversion, "ll", static_cast<long long>(bits << unused) >> unused);
  } else if (isOneOf("ouxX")) {
    append(out, conversion, "ll", static_cast<unsigned long long>(bits << unused >> unused));
  } else if (isOneOf("fFeEgGaA")) {
    using launch::Scalar;
    const Scalar scalar = shape.laneSize == 2   ? Scalar::Half
                          : shape.laneSize == 4 ? Scalar::Float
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

} // namespace

void Worker::print(uint32_t site) {
  const Operands arguments = operands(site, context.item);
  const auto stringAt = [&](uint64_t address) {
    const Location start = locate(address);
    std::string text;
    for (uint64_t offset = start.offset; checkAccess(site, {start.object, offset}, 1, false);
         ++offset) {
      noteRead(site, {start.object, offset}, 1);
      const char letter =
          static_cast<char>(*plane({start.object, offset}, &abi::Object::data, context.item));
      if (letter == 0)
        break;
      text += letter;
    }
    return text;
  };

  const std::string format = stringAt(arguments.bits(0));
  std::string out;
  bool valid = true;
  size_t next = 1;
  for (std::string_view rest = format; !rest.empty();) {
    const std::string_view start = rest;
    if (take(rest, "%%") || !take(rest, "%")) {
      out += start.front();
      rest.remove_prefix(rest.size() == start.size() ? 1 : 0);
      continue;
    }
    const Conversion conversion = takeConversion(rest);
    bool fits = next < arguments.size() && arguments.shape(next).lanes == conversion.lanes;
    if (fits && conversion.letter == 's') {
      append(out, conversion, "", stringAt(arguments.bits(next)).c_str());
    } else {
      for (unsigned lane = 0; fits && lane < conversion.lanes; ++lane) {
        out += lane == 0 ? "" : ",";
        fits = appendNumber(out, conversion, arguments.shape(next), arguments.bits(next, lane));
      }
    }
    // A conversion that has no argument to match is printed as it stands.
    if (!fits)
      out += start.substr(0, start.size() - rest.size());
    valid &= fits;
    ++next;
  }
  arguments.answer(valid ? 0 : -1);
  if (!options.print)
    printed += out;
  else if (!isStopped())
    options.print(out);
}

} // namespace kloupe::engine
