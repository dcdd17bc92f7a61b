// What expressions see from one frame of one work-item.
#pragma once

#include "debug/execution.h"

namespace kloupe::debug {

/// Values that the user has printed, as `$1`, `$2`... and `$` for the last.
using History = std::vector<Value>;

struct NamedValue {
  const Variable *variable;
  Value value;
};

/// Valid until the execution moves. A work-item that has no frames, as after the end of the launch,
/// still sees the kernel's buffers and the program's variables.
class FrameView final : public Context {
public:
  /// `level` 0 is the innermost frame.
  FrameView(Execution &launch, unsigned workItem, size_t level = 0);

  /// Allows assignments and `$N`.
  FrameView &forUser(const History &values);

  Types &types() override { return execution->program().symbols().types; }
  const Macros &macros() override { return symbols().macros; }
  std::optional<Value> lookUp(const std::string &name) override;
  Geometry geometry() override;
  void read(uint64_t address, std::span<uint8_t> bytes, std::span<uint8_t> unset) override;
  void write(uint64_t address, std::span<const uint8_t> bytes) override;
  std::string describe(uint64_t address) override;

  /// Null if there is no frame.
  const Frame *frame() const { return selected; }
  std::vector<NamedValue> arguments();
  /// Innermost scope first.
  std::vector<NamedValue> locals();
  std::vector<NamedValue> globals();
  /// The whole of each buffer and local array that the kernel has in this space, by its own type.
  std::vector<NamedValue> memory(Space space);
  /// For a pointer, the array from there to the end of its allocation; otherwise `value` itself.
  Value extent(Value value);

private:
  Value valueOf(const Function &function, const Frame &frame, uint32_t index) const;
  Value globalValue(size_t index) const;
  std::optional<Value> bufferArgument(const Variable &parameter) const;
  std::optional<Value> remembered(std::string_view name) const;
  const Symbols &symbols() const { return execution->program().symbols(); }
  const Function &kernel() const;

  Execution *execution;
  unsigned item;
  const Frame *selected = nullptr;
  const History *history = nullptr;
};

} // namespace kloupe::debug
