// Debugger expressions: parsed, evaluated over a little memory, and formatted. Lines such as
// "#AT(x,y) x+y" in front define macros.
#include "debug/expression/evaluate.h"
#include "debug/expression/format.h"
#include "debug/expression/macros.h"
#include "debug/expression/message.h"
#include "support/error.h"
#include "target.h"

#include <algorithm>

namespace kloupe::fuzz {
namespace {

using namespace debug;

class SmallKernel final : public Context {
public:
  SmallKernel() {
    auto members = std::make_shared<std::vector<Member>>(
        std::vector<Member>{{"v", known.named("float3"), 0}, {"n", &known.intType(), 16}});
    known.add({.kind = Type::Kind::Struct, .size = 32, .name = "S", .members = members});
  }

  Types &types() override { return known; }
  const Macros &macros() override { return defined; }
  std::optional<Value> lookUp(const std::string &name) override {
    const Type &record = *known.named("S");
    if (name == "p")
      return Value::integer(known.pointer(record, Space::Global), 32);
    if (name == "a")
      return Value::at(known.array(*known.named("uchar16"), 4), 0, Space::Local);
    return name == "s" ? std::optional(Value::at(record, 0, Space::Private)) : std::nullopt;
  }
  Geometry geometry() override { return {}; }
  void read(uint64_t address, std::span<uint8_t> bytes, std::span<uint8_t> unset) override {
    std::ranges::copy(slice(address, bytes.size()), bytes.begin());
    std::ranges::fill(unset, address >= memory.size() / 2 ? 0xff : 0);
  }
  void write(uint64_t address, std::span<const uint8_t> bytes) override {
    std::ranges::copy(bytes, slice(address, bytes.size()).begin());
  }
  std::string describe(uint64_t) override { return "memory"; }

  Macros defined;

private:
  std::span<uint8_t> slice(uint64_t address, uint64_t size) {
    if (address > memory.size() || size > memory.size() - address)
      fail("outside memory");
    return {memory.data() + address, size};
  }

  Types known;
  std::array<uint8_t, 256> memory{1, 2, 3};
};

} // namespace

void run(const Bytes &input) {
  SmallKernel kernel;
  std::string_view text = input.text();
  for (size_t end = 0; text.starts_with('#') && (end = text.find('\n')) != text.npos;) {
    size_t space = std::min(text.find(' '), end);
    kernel.defined.define(text.substr(1, space - 1), text.substr(space, end - space));
    text.remove_prefix(end + 1);
  }
  if (text.starts_with('"')) {
    Message::fromPrintf(text).render(kernel);
    return;
  }
  if (text.starts_with('{')) {
    Message::fromBraces(text).render(kernel);
    return;
  }
  Value value = evaluate(text, kernel);
  typeDefinition(*value.type);
  formatOrError(value, kernel);
  for (char letter : formatLetters)
    formatOrError(freeze(value, kernel), kernel, {letter});
}

} // namespace kloupe::fuzz
