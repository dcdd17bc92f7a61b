// What expressions see from one frame of one work-item.
#pragma once

#include "debug/execution.h"

namespace kloupe::debug {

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

  /// Allows assignments.
  FrameView &forUser();

  Types &types() override { return execution->program().symbols().types; }
  const Macros &macros() override { return symbols().macros; }
  std::optional<Value> lookUp(const std::string &name) override;
  Geometry geometry() override;
  void read(uint64_t address, std::span<uint8_t> bytes, std::span<uint8_t> unset) override;
  void write(uint64_t address, std::span<const uint8_t> bytes) override;
  std::string describe(uint64_t address) override;
  UserValues *userValues(bool toChange) override;
  std::optional<engine::ImageView> image(uint64_t handle) override;
  std::optional<Value> call(const std::string &name, std::span<const Value> arguments) override;

  /// Null if there is no frame.
  const Frame *frame() const { return selected; }
  std::vector<NamedValue> arguments();
  /// Innermost scope first.
  std::vector<NamedValue> locals();
  std::vector<NamedValue> globals();
  /// Of compiled code. None if there is no frame.
  std::vector<NamedValue> registers();
  /// The whole of each buffer and local array that the kernel has in this space, by its own type.
  std::vector<NamedValue> memory(Space space);
  /// For a pointer, the array from there to the end of its allocation, and for an image its
  /// pixels; otherwise `value` itself.
  Value extent(Value value);

private:
  Value valueOf(const Function &function, const Frame &frame, uint32_t index) const;
  Value globalValue(size_t index) const;
  std::optional<Value> bufferArgument(const Variable &parameter) const;
  // code/names.cpp
  Value compiledValue(const Variable &variable, const Frame *frame) const;
  Value parameterValue(const Type &type, const Home &home) const;
  /// What hides a global: a member of `this`, or threadIdx and its kin, which Clang declares as
  /// one.
  std::optional<Value> implicitName(const std::string &name);
  std::optional<Value> compiledName(std::string_view name) const;
  std::optional<Value> registerNamed(std::string_view name) const;
  std::optional<Value> builtinVariable(std::string_view name) const;
  std::vector<NamedValue> compiledMemory(Space space);
  const Symbols &symbols() const { return execution->program().symbols(); }
  const Function &kernel() const { return execution->kernel(); }

  Execution *execution;
  unsigned item;
  const Frame *selected = nullptr;
  bool mayAssign = false;
};

} // namespace kloupe::debug
