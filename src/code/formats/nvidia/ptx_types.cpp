#include "formats/nvidia/ptx_types.h"

#include <unordered_map>

namespace kloupe::formats::nvidia {

std::optional<PtxType> findPtxType(std::string_view word) {
  using enum PtxType::Kind;
  static const std::unordered_map<std::string_view, PtxType> types{
      {"pred", {Predicate, 1}},     {"b8", {Bits, 8}},
      {"b16", {Bits, 16}},          {"b32", {Bits, 32}},
      {"b64", {Bits, 64}},          {"b128", {Bits, 128}},
      {"u8", {Unsigned, 8}},        {"u16", {Unsigned, 16}},
      {"u32", {Unsigned, 32}},      {"u64", {Unsigned, 64}},
      {"u16x2", {Unsigned, 16, 2}}, {"s8", {Signed, 8}},
      {"s16", {Signed, 16}},        {"s32", {Signed, 32}},
      {"s64", {Signed, 64}},        {"s16x2", {Signed, 16, 2}},
      {"f16", {Float, 16}},         {"f32", {Float, 32}},
      {"f64", {Float, 64}},         {"f16x2", {Float, 16, 2}},
      {"f32x2", {Float, 32, 2}},    {"bf16", {BFloat, 16}},
      {"bf16x2", {BFloat, 16, 2}},  {"tf32", {TensorFloat, 32}},
      {"e4m3", {E4M3, 8}},          {"e4m3x2", {E4M3, 8, 2}},
      {"e5m2", {E5M2, 8}},          {"e5m2x2", {E5M2, 8, 2}},
      {"texref", {Opaque, 64}},     {"samplerref", {Opaque, 64}},
      {"surfref", {Opaque, 64}}};
  const auto found = types.find(word);
  return found == types.end() ? std::nullopt : std::optional(found->second);
}

} // namespace kloupe::formats::nvidia
