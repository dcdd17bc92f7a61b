#include "front/opencl/sub_group_services.h"

#include "device/group.h"

#include <llvm/Support/MathExtras.h>

#include <bit>
#include <cmath>

namespace kloupe::engine {
namespace {

bool hasUnsetBits(const Carried &value) {
  return std::ranges::any_of(value.unset, std::identity());
}

void markUnset(const Carried &value, uint32_t origin) {
  std::ranges::fill(value.unset, 0xff);
  *value.origin = origin;
}

class Shuffle final : public Service {
public:
  explicit Shuffle(uint32_t origin) : origin(origin) {}

  void run(Group &group, uint32_t site, Items items) const override {
    const uint32_t size = group.context.subGroupSize;
    const uint32_t first = items.front() / size * size;
    for (const uint32_t item : items) {
      const Operands own = group.operands(site, item);
      const Carried result = own.outcome();
      const uint64_t source = first + own.bits(1);
      if (hasUnsetBits(own[1]) || !std::ranges::binary_search(items, source)) {
        std::ranges::fill(result.bytes, 0);
        markUnset(result, hasUnsetBits(own[1]) ? *own[1].origin : origin);
        continue;
      }
      const Carried value = group.operands(site, source)[0];
      std::ranges::copy(value.bytes, result.bytes.begin());
      std::ranges::copy(value.unset, result.unset.begin());
      *result.origin = *value.origin;
    }
  }

private:
  uint32_t origin;
};

class Ballot final : public Service {
  void run(Group &group, uint32_t site, Items items) const override {
    std::array<uint8_t, 16> mask{};
    std::array<uint8_t, 16> unset{};
    uint32_t origin = 0;
    for (const uint32_t item : items) {
      const Carried predicate = group.operands(site, item)[0];
      const uint32_t lane = item % group.context.subGroupSize;
      if (lane >= 8 * mask.size())
        break;
      mask[lane / 8] |= predicate.bytes[0] << lane % 8;
      unset[lane / 8] |= predicate.unset[0] << lane % 8;
      origin = hasUnsetBits(predicate) ? *predicate.origin : origin;
    }
    for (const uint32_t item : items) {
      const Carried result = group.operands(site, item).outcome();
      std::ranges::copy(mask, result.bytes.begin());
      std::ranges::copy(unset, result.unset.begin());
      *result.origin = origin;
    }
  }
};

/// Values are the bits of a lane, zero-extended.
class Folding final : public Service {
public:
  Folding(Fold fold, bool isUnsigned) : fold(fold), isUnsigned(isUnsigned) {}

  void run(Group &group, uint32_t site, Items items) const override {
    const Operand &shape = group.info.sites[site].result;
    const uint32_t size = group.context.subGroupSize;
    // The ranges of successive lanes either share their start and grow, or start anew.
    uint64_t begin = UINT64_MAX;
    uint64_t total = 0;
    std::optional<uint32_t> origin;
    size_t next = 0;
    for (const uint32_t item : items) {
      const Operands own = group.operands(site, item);
      if (std::exchange(begin, own.bits(1)) != own.bits(1)) {
        total = identity(shape);
        origin.reset();
        next = 0;
      }
      for (; next < items.size() && items[next] % size < own.bits(2); ++next) {
        const Operands other = group.operands(site, items[next]);
        if (items[next] % size < begin)
          continue;
        total = combine(shape, total, other.bits(0));
        if (hasUnsetBits(other[0]))
          origin = *other[0].origin;
      }
      own.answer(total);
      if (origin)
        markUnset(own.outcome(), *origin);
    }
  }

private:
  static uint64_t bitsOf(const Operand &shape, double value) {
    return shape.laneSize == sizeof value ? std::bit_cast<uint64_t>(value)
                                          : std::bit_cast<uint32_t>(static_cast<float>(value));
  }
  static double realOf(const Operand &shape, uint64_t bits) {
    return shape.laneSize == sizeof(double) ? std::bit_cast<double>(bits)
                                            : std::bit_cast<float>(static_cast<uint32_t>(bits));
  }

  /// Flipping it makes the order of signed numbers that of unsigned ones.
  uint64_t signBit(const Operand &shape) const {
    return isUnsigned ? 0 : uint64_t{1} << (8 * shape.laneSize - 1);
  }

  uint64_t identity(const Operand &shape) const {
    const uint64_t ones = llvm::maxUIntN(uint64_t{8} * shape.laneSize);
    switch (fold) {
    case Fold::Mul:
      return shape.isFloat ? bitsOf(shape, 1) : 1;
    case Fold::Min:
      return shape.isFloat ? bitsOf(shape, INFINITY) : ones ^ signBit(shape);
    case Fold::Max:
      return shape.isFloat ? bitsOf(shape, -INFINITY) : signBit(shape);
    case Fold::And:
      return ones;
    default:
      return 0;
    }
  }

  uint64_t combine(const Operand &shape, uint64_t left, uint64_t right) const {
    if (shape.isFloat) {
      const double first = realOf(shape, left);
      const double second = realOf(shape, right);
      return bitsOf(shape, fold == Fold::Add   ? first + second
                           : fold == Fold::Mul ? first * second
                           : fold == Fold::Min ? std::fmin(first, second)
                                               : std::fmax(first, second));
    }
    const bool isLess = (left ^ signBit(shape)) < (right ^ signBit(shape));
    // In the order of Fold.
    const uint64_t results[] = {left + right,          left * right, isLess ? left : right,
                                isLess ? right : left, left & right, left | right,
                                left ^ right};
    return results[static_cast<size_t>(fold)];
  }

  Fold fold;
  bool isUnsigned;
};

class ImageBlock final : public Service {
public:
  ImageBlock(bool writes, uint32_t origin) : writes(writes), origin(origin) {}

  Usage usage() const override { return {.read = !writes, .written = writes, .granule = 1}; }

  void run(Group &group, uint32_t site, Items items) const override {
    const Operands call = group.operands(site, items.front());
    const abi::Object &object = group.locate(call.bits(0)).object;
    const launch::Image *image = object.detail->image;
    if (!image)
      return group.report(FindingKind::NullAccess, site, [&](Finding &finding) {
        finding.message = fmt::format("`{}` is given no image", group.info.sites[site].builtin);
      });
    const Carried all = writes ? call[2] : call.outcome();
    const Operand &shape = writes ? call.shape(2) : group.info.sites[site].result;
    const int64_t size = shape.laneSize;
    const auto pitch = static_cast<int64_t>(image->rowPitch());
    const int64_t x =
        static_cast<int32_t>(call.bits(1, 0)) + size * (items.front() % group.context.subGroupSize);
    for (int64_t row = 0; row < shape.lanes; ++row) {
      const int64_t y = static_cast<int32_t>(call.bits(1, 1)) + row;
      const int64_t nearestY = std::clamp<int64_t>(y, 0, static_cast<int64_t>(image->height) - 1);
      const bool fitsRow = x >= 0 && x + size <= pitch;
      const Carried value{all.bytes.subspan(row * size, size), all.unset.subspan(row * size, size),
                          all.origin};
      if (writes) {
        if (fitsRow && y == nearestY)
          group.store(site, {object, static_cast<uint64_t>(y * pitch + x)}, value);
      } else if (fitsRow || (image->pixelSize() == 4 && size <= 4)) {
        const int64_t nearestX = fitsRow ? x : (x < 0 ? 0 : pitch - 4) + (x & 3);
        group.load(site, {object, static_cast<uint64_t>(nearestY * pitch + nearestX)}, value);
      } else {
        std::ranges::fill(value.bytes, 0);
        markUnset(value, origin);
      }
    }
  }

private:
  bool writes;
  uint32_t origin;
};

} // namespace

std::shared_ptr<const Service> shuffleService(uint32_t origin) {
  return std::make_shared<Shuffle>(origin);
}

std::shared_ptr<const Service> ballotService() { return std::make_shared<Ballot>(); }

std::shared_ptr<const Service> foldService(Fold fold, bool isUnsigned) {
  return std::make_shared<Folding>(fold, isUnsigned);
}

std::shared_ptr<const Service> imageBlockService(bool writes, uint32_t origin) {
  return std::make_shared<ImageBlock>(writes, origin);
}

} // namespace kloupe::engine
