#include "launch/file/tensors.h"

#include "support/text.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <bit>
#include <limits>

namespace kloupe::launch {

template <> std::span<const Named<TensorElement>> namesOf() {
  using enum TensorElement;
  static constexpr Named<TensorElement> names[] = {{UInt8, "UINT8"},
                                                   {UInt16, "UINT16"},
                                                   {UInt32, "UINT32"},
                                                   {Int32, "INT32"},
                                                   {UInt64, "UINT64"},
                                                   {Int64, "INT64"},
                                                   {Half, "FLOAT16"},
                                                   {Float, "FLOAT32"},
                                                   {Double, "FLOAT64"},
                                                   {BFloat16, "BFLOAT16"},
                                                   {FloatFlushed, "FLOAT32_FTZ"},
                                                   {TensorFloat, "TFLOAT32"},
                                                   {TensorFloatFlushed, "TFLOAT32_FTZ"}};
  return names;
}

namespace {

/// The driver takes none that is larger.
constexpr int64_t mostStride = (int64_t{1} << 40) - 1;

TensorElement elementLike(Scalar scalar) {
  using enum TensorElement;
  const unsigned rank = std::countr_zero(sizeOf(scalar));
  if (isFloating(scalar))
    return std::array{Half, Half, Float, Double}[rank];
  return scalar == Scalar::Int    ? Int32
         : scalar == Scalar::Long ? Int64
                                  : std::array{UInt8, UInt16, UInt32, UInt64}[rank];
}

template <typename Number, size_t room>
void readList(const Node &node, size_t length, std::array<Number, room> &numbers, int64_t least,
              int64_t most = std::numeric_limits<Number>::max()) {
  if (node.length() != length)
    node.reject("expected {}, found {}", counted(length, "number"), node.length());
  for (size_t index = 0; index < length; ++index) {
    const std::optional<uint64_t> bits = node.at(index).integerBits();
    if (!bits || static_cast<int64_t>(*bits) < least || static_cast<int64_t>(*bits) > most)
      node.at(index).reject("expected an integer from {} to {}", least, most);
    numbers[index] = static_cast<Number>(*bits);
  }
}

void readStrides(const Node &node, TensorMap &map) {
  if (const auto strides = node.find("strides"))
    return readList(*strides, map.rankLessOne, map.strides, 0, mostStride);
  uint64_t stride = sizeOf(map.element);
  for (size_t axis = 0; axis < map.rankLessOne; ++axis) {
    if (stride > mostStride / map.sizes[axis])
      node.require("size").reject("this makes a stride past the limit of 2^40 bytes");
    map.strides[axis] = stride *= map.sizes[axis];
  }
}

template <typename List> nlohmann::ordered_json firstOf(const List &numbers, size_t count) {
  return std::vector(numbers.begin(), numbers.begin() + count);
}

} // namespace

TensorMap readTensorMap(const Node &node, uint64_t address, Scalar element) {
  node.allowKeys({"type", "size", "strides", "box", "element_strides", "swizzle", "nan_fill",
                  "lower", "upper"});
  const size_t rank = node.require("size").length();
  const bool isIm2col = node.has("lower") || node.has("upper");
  if (const size_t least = isIm2col ? 3 : 1; rank < least || rank > TensorMap::maxRank)
    node.require("size").reject("expected {} to {} sizes, found {}", least, TensorMap::maxRank,
                                rank);
  TensorMap map{.address = address,
                .rankLessOne = static_cast<uint8_t>(rank - 1),
                .element = node.has("type") ? node.require("type").choice<TensorElement>()
                                            : elementLike(element),
                .fillsWithNan = node.has("nan_fill") && node.require("nan_fill").boolean(),
                .isIm2col = isIm2col,
                .mark = TensorMap::hostMark};
  readList(node.require("size"), rank, map.sizes, 1);
  readStrides(node, map);
  readList(node.require("box"), isIm2col ? 2 : rank, map.box, 1);
  std::fill_n(map.elementStrides.begin(), rank, 1);
  if (const auto steps = node.find("element_strides"))
    readList(*steps, rank, map.elementStrides, 1);
  if (isIm2col) {
    readList(node.require("lower"), rank - 2, map.lowerCorner, INT16_MIN);
    readList(node.require("upper"), rank - 2, map.upperCorner, INT16_MIN);
  }
  if (const auto swizzle = node.find("swizzle"); swizzle && swizzle->count() != 0) {
    if (swizzle->count() != 32 && swizzle->count() != 64 && swizzle->count() != 128)
      swizzle->reject("expected 0, 32, 64 or 128");
    map.swizzle = std::countr_zero(swizzle->count() / tensorChunkBytes);
  }
  if (const std::string fault = faultOf(map, rank, isIm2col); !fault.empty())
    node.reject("the map {}", fault);
  return map;
}

nlohmann::ordered_json describeTensorMap(const TensorMap &map) {
  const size_t rank = map.rankLessOne + 1;
  nlohmann::ordered_json json{{"type", spellingOf(map.element)},
                              {"size", firstOf(map.sizes, rank)},
                              {"strides", firstOf(map.strides, rank - 1)},
                              {"box", firstOf(map.box, map.isIm2col ? 2 : rank)},
                              {"element_strides", firstOf(map.elementStrides, rank)},
                              {"swizzle", map.swizzle == 0 ? 0 : spanOf(map)},
                              {"nan_fill", map.fillsWithNan != 0}};
  if (map.isIm2col) {
    json["lower"] = firstOf(map.lowerCorner, rank - 2);
    json["upper"] = firstOf(map.upperCorner, rank - 2);
  }
  return json;
}

} // namespace kloupe::launch
