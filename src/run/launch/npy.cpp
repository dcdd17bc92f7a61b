#include "launch/npy.h"

#include "support/error.h"
#include "support/text.h"

#include <charconv>

namespace kloupe::launch {
namespace {

/// The header from the value of `key` on. Empty if it has no such key.
std::string_view after(std::string_view header, std::string_view key) {
  const size_t at = header.find(fmt::format("'{}':", key));
  return at == std::string_view::npos ? "" : trim(header.substr(at + key.size() + 3));
}

/// The text between `open` and `close` that is the value of `key`.
std::string_view field(std::string_view header, std::string_view key, char open, char close) {
  const std::string_view rest = after(header, key);
  const size_t end = rest.find(close, 1);
  if (!rest.starts_with(open) || end == std::string_view::npos)
    fail("the .npy header has no plain '{}'; only arrays of numbers can be read", key);
  return rest.substr(1, end - 1);
}

uint64_t elementCount(std::string_view shape) {
  uint64_t count = 1;
  for (std::string_view extent : split(shape, ',')) {
    extent = trim(extent);
    if (extent.empty())
      continue;
    uint64_t length = 0;
    if (std::from_chars(extent.begin(), extent.end(), length).ec != std::errc() ||
        __builtin_mul_overflow(count, length, &count))
      fail("the .npy header has the impossible shape ({})", shape);
  }
  return count;
}

} // namespace

bool isNpy(const Bytes &file) { return file.startsWith("\x93NUMPY"); }

std::string npyTypeCode(Scalar scalar) {
  if (isFloating(scalar))
    return fmt::format("f{}", sizeOf(scalar));
  return fmt::format("{}{}", isSigned(scalar) ? 'i' : 'u', sizeOf(scalar));
}

Bytes npyData(const Bytes &file, Scalar expected, unsigned lanes) {
  const bool narrow = file.u8(6, "the .npy version") == 1;
  const uint64_t start = narrow ? 10 : 12;
  const uint64_t length =
      narrow ? file.u16(8, "the header's length") : file.u32(8, "the header's length");
  const std::string_view header = file.slice(start, length, "the .npy header").text();

  const std::string_view type = field(header, "descr", '\'', '\'');
  const std::string wanted = (sizeOf(expected) == 1 ? "|" : "<") + npyTypeCode(expected);
  // Writers other than NumPy give single bytes an order too.
  if (type != wanted && type != "<" + npyTypeCode(expected))
    fail("holds elements of type '{}', but {} is '{}'", type, nameOf(expected), wanted);
  if (after(header, "fortran_order").starts_with("True"))
    fail("is in Fortran order; save numpy.ascontiguousarray() of it");
  const std::string_view shape = field(header, "shape", '(', ')');
  Bytes data =
      file.table(start + length, elementCount(shape), sizeOf(expected), "the array's data");
  if (lanes != 3)
    return data;
  const std::vector<std::string_view> extents =
      split(shape.substr(0, shape.find_last_not_of(", ") + 1), ',');
  if (trim(extents.back()) != "3") {
    if (extents.size() > 1 && trim(extents.back()) != "4")
      fail("has rows of {} numbers, but {}3 takes rows of 3, or of 4 with the padding",
           trim(extents.back()), nameOf(expected));
    return data;
  }
  const uint64_t row = 3 * sizeOf(expected);
  std::string padded;
  for (uint64_t at = 0; at < data.size(); at += row)
    padded.append(data.text().substr(at, row)).append(sizeOf(expected), '\0');
  return Bytes::own(std::move(padded));
}

} // namespace kloupe::launch
