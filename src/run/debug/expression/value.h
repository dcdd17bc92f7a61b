// The value of an expression, and the memory that it is read from.
#pragma once

#include "debug/expression/type.h"
#include "device/images/view.h"

#include <span>

namespace kloupe::debug {

class Macros;

/// A copy of memory, for a value that must outlive it. `unset` has a bit for each bit of `bytes`.
struct Snapshot {
  std::vector<uint8_t> bytes;
  std::vector<uint8_t> unset;
};

/// Something in memory is read only when it is needed, so `sizeof` and `&` never fault.
struct Value {
  static constexpr unsigned maxLanes = 16;

  explicit Value(const Type &ofType) : type(&ofType) {}
  static Value at(const Type &type, uint64_t address, Space space);
  static Value integer(const Type &type, uint64_t number);
  static Value real(const Type &type, double number);
  /// In no memory but its own. Without `unset`, every bit is set.
  static Value of(const Type &type, std::vector<uint8_t> bytes, std::vector<uint8_t> unset = {});

  /// An integer lane, sign-extended if its type is signed.
  uint64_t bits(unsigned lane = 0) const { return lanes[lane]; }
  /// Any numeric lane.
  double number(unsigned lane = 0) const;
  bool isUnset(unsigned lane = 0) const { return (unsetLanes >> lane & 1) != 0; }
  /// Both cut their argument to the lane's type.
  void setBits(unsigned lane, uint64_t bits);
  void setNumber(unsigned lane, double number);

  const Type *type;
  bool inMemory = false; ///< At `address`: in the kernel's memory, or in `snapshot` if that is set.
  bool loaded = false;   ///< Whether `lanes` holds it. Never true of an array or a struct.
  bool swizzled = false; ///< Lane i is lane `places[i]` of the vector at `address`.
  bool wanders = false;  ///< A variable that is in another register at other instructions.
  Space space = Space::Private;
  uint16_t unsetLanes = 0;
  uint64_t address = 0;
  std::shared_ptr<const Snapshot> snapshot;
  std::array<uint8_t, maxLanes> places{};
  std::array<uint64_t, maxLanes> lanes{};
};

/// What the user has made: `$1`, `$2`... with `$` for the last, and variables such as `$count`.
struct UserValues {
  std::vector<Value> history;
  std::map<std::string, Value, std::less<>> variables;

  /// Fails for a number that is not in the history.
  std::optional<Value> find(std::string_view name) const;
};

/// The sizes of a launch and the place of one work-item in it.
struct Geometry {
  using Triple = std::array<uint64_t, 3>;

  unsigned dimensions = 1;
  Triple globalSize{1, 1, 1};
  Triple localSize{1, 1, 1}; ///< As enqueued; the last group of a row may be smaller.
  Triple offset{};
  Triple globalId{};
};

/// All that an expression can see: one frame of one work-item.
class Context {
public:
  virtual ~Context() = default;

  virtual Types &types() = 0;
  virtual const Macros &macros() = 0;
  virtual std::optional<Value> lookUp(const std::string &name) = 0;
  virtual Geometry geometry() = 0;
  /// Both fail if the bytes are not all inside one allocation.
  virtual void read(uint64_t address, std::span<uint8_t> bytes, std::span<uint8_t> unset) = 0;
  virtual void write(uint64_t address, std::span<const uint8_t> bytes) = 0;
  /// "in+16", or nothing if the pointer leads nowhere.
  virtual std::string describe(uint64_t address) = 0;
  /// Null if there are none. Fails if they are not to be changed from here.
  virtual UserValues *userValues(bool /*toChange*/) { return nullptr; }
  virtual std::optional<engine::ImageView> image(uint64_t /*handle*/) { return std::nullopt; }
  /// Calls a function of the program, if it has one of this name.
  virtual std::optional<Value> call(const std::string & /*name*/, std::span<const Value>) {
    return std::nullopt;
  }
};

/// The bytes of `value`, at most `limit` of them.
Snapshot copyBytes(const Value &value, Context &context, uint64_t limit = UINT64_MAX);
/// Fills the lanes of a number, vector or pointer. An array becomes a pointer to its start.
void load(Value &value, Context &context);
/// A copy that later changes to memory do not touch.
Value freeze(Value value, Context &context);
/// The part of `whole`, which is in memory, that has this type and offset.
Value partOf(const Value &whole, const Type &type, uint64_t offset);
/// A bit-field comes as a copy, which cannot be assigned to.
Value memberOf(const Value &record, const Member &member, Context &context);
/// Writes `source`, which has the type of `target`, to where `target` is.
void store(const Value &target, const Value &source, Context &context);

} // namespace kloupe::debug
