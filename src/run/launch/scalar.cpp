#include "launch/scalar.h"

#include "launch/opencl.h"

#include <CL/cl_half.h>
#include <fmt/core.h>

#include <array>
#include <cmath>
#include <cstring>

namespace kloupe::launch {
namespace {

struct Facts {
  std::string_view name;
  unsigned size;
};

constexpr std::array<Facts, 11> facts{{{"char", 1},
                                       {"uchar", 1},
                                       {"short", 2},
                                       {"ushort", 2},
                                       {"int", 4},
                                       {"uint", 4},
                                       {"long", 8},
                                       {"ulong", 8},
                                       {"half", 2},
                                       {"float", 4},
                                       {"double", 8}}};

template <typename T> T load(const uint8_t *bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

template <typename T> void store(T value, uint8_t *bytes) {
  std::memcpy(bytes, &value, sizeof value);
}

uint64_t loadUnsigned(Scalar scalar, const uint8_t *bytes) {
  uint64_t bits = 0;
  std::memcpy(&bits, bytes, sizeOf(scalar));
  return bits;
}

int64_t loadSigned(Scalar scalar, const uint8_t *bytes) {
  const unsigned spare = 64 - (8 * sizeOf(scalar));
  return static_cast<int64_t>(loadUnsigned(scalar, bytes) << spare) >> spare;
}

} // namespace

std::string_view nameOf(Scalar scalar) { return facts[static_cast<size_t>(scalar)].name; }
unsigned sizeOf(Scalar scalar) { return facts[static_cast<size_t>(scalar)].size; }
bool isFloating(Scalar scalar) { return scalar >= Scalar::Half; }
bool isSigned(Scalar scalar) { return !nameOf(scalar).starts_with('u'); }

std::optional<ElementType> parseElementType(std::string_view name) {
  for (size_t index = 0; index < facts.size(); ++index) {
    if (!name.starts_with(facts[index].name))
      continue;
    const std::string_view suffix = name.substr(facts[index].name.size());
    for (const unsigned lanes : {1, 2, 3, 4, 8, 16})
      if (suffix == (lanes == 1 ? "" : std::to_string(lanes)))
        return ElementType{static_cast<Scalar>(index), lanes};
  }
  return std::nullopt;
}

double loadNumber(Scalar scalar, const uint8_t *bytes) {
  switch (scalar) {
  case Scalar::Half:
    return cl_half_to_float(load<cl_half>(bytes));
  case Scalar::Float:
    return load<float>(bytes);
  case Scalar::Double:
    return load<double>(bytes);
  default:
    return isSigned(scalar) ? static_cast<double>(loadSigned(scalar, bytes))
                            : static_cast<double>(loadUnsigned(scalar, bytes));
  }
}

std::string formatNumber(Scalar scalar, const uint8_t *bytes) {
  if (scalar == Scalar::Double)
    return fmt::format("{}", load<double>(bytes));
  if (isFloating(scalar))
    return fmt::format("{}", static_cast<float>(loadNumber(scalar, bytes)));
  return isSigned(scalar) ? std::to_string(loadSigned(scalar, bytes))
                          : std::to_string(loadUnsigned(scalar, bytes));
}

void storeNumber(Scalar scalar, double value, uint8_t *bytes) {
  if (scalar == Scalar::Half) {
    store(cl_half_from_double(value, CL_HALF_RTE), bytes);
  } else if (scalar == Scalar::Float) {
    store(static_cast<float>(value), bytes);
  } else if (scalar == Scalar::Double) {
    store(value, bytes);
  } else {
    const double magnitude = std::isfinite(value) ? std::fmod(std::fabs(value), 0x1p64) : 0;
    const uint64_t bits = static_cast<uint64_t>(magnitude) * (value < 0 ? ~uint64_t{0} : 1);
    std::memcpy(bytes, &bits, sizeOf(scalar));
  }
}

} // namespace kloupe::launch
