// Where the cells of a matrix are: in the registers of a warp, or in shared memory. B is always
// described transposed, as N rows of K.
#pragma once

#include "front/ptx/matrix/elements.h"

#include <span>
#include <vector>

namespace kloupe::engine::ptx {

enum class Role : uint8_t { A, B, Accumulator };

struct Shape {
  unsigned m = 0;
  unsigned n = 0;
  unsigned k = 0;

  bool operator==(const Shape &) const = default;
};

/// A matrix that is spread over the registers of some threads.
struct Fragment {
  Element element = Element::F32;
  unsigned rows = 0;
  unsigned columns = 0;
  unsigned perThread = 0; ///< Cells, packed from the lowest bits of the first register on.
  /// For each thread and each of its cells, row × columns + column. A cell may be there twice.
  std::vector<uint16_t> cells;

  /// 64 bits for f64, and otherwise 32.
  unsigned registerBits() const { return element == Element::F64 ? 64 : 32; }
  unsigned registers() const { return perThread * bitsOf(element) / registerBits(); }
};

/// For mma, and with 64 rows for wgmma.
Fragment mmaFragment(Role role, Shape shape, Element element);
bool isWmmaShape(Role role, Shape shape, Element element);
/// The manual does not say how wmma lays its fragments out. These are those of sm_90.
Fragment wmmaFragment(Role role, Shape shape, Element element);
/// mma.m8n8k4 with f16 is four products. A and the accumulators are stacked, and the four of B lie
/// side by side.
Fragment quadPairFragment(Role role, Element element, bool isRowMajor);
/// The columns of B that the cells of a stacked A are multiplied with.
std::vector<uint16_t> quadPairPlaces();

/// The columns in the whole matrix of the cells of a sparse A, from each thread's metadata.
std::vector<uint16_t> sparsePlaces(Element element, unsigned rows, unsigned storedColumns,
                                   std::span<const uint32_t> metadata, unsigned selector);

/// A matrix descriptor of wgmma.
class SharedLayout {
public:
  static constexpr unsigned chunkBytes = 16;
  /// A descriptor keeps only these bits of an address.
  static constexpr uint32_t addressMask = 0x3ffff;

  explicit SharedLayout(uint64_t descriptor);

  /// Where the chunk is that begins at this byte of a row along K.
  uint32_t alongK(unsigned row, unsigned byte) const;
  /// The same for a transposed matrix, whose row `k` lies along M or N.
  uint32_t acrossK(unsigned k, unsigned byte) const;

private:
  uint32_t swizzled(uint32_t offset) const;

  uint32_t start;
  uint32_t leading;
  uint32_t stride;
  uint32_t baseOffset;
  uint32_t span; ///< The bytes of a row within which chunks are swapped.
};

} // namespace kloupe::engine::ptx
