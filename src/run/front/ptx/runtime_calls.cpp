#include "front/ptx/runtime_calls.h"

#include "device/group.h"
#include "device/services/print_format.h"
#include "front/ptx/integers.h"
#include "support/text.h"

namespace kloupe::engine::ptx {
namespace {

using llvm::Value;

/// The default of cudaLimitMallocHeapSize is 8 MiB, but a program may have raised it.
constexpr uint64_t largestAllocation = uint64_t{1} << 30;

/// The size of each argument that a format takes, in the order in which they are packed.
std::vector<unsigned> argumentSizes(std::string_view format, unsigned pointerBytes) {
  std::vector<unsigned> sizes;
  for (size_t at = format.find('%'); at < format.size(); at = format.find('%', at + 1)) {
    const size_t end = format.find_first_not_of("-+ #0123456789.*hlLzjt", at + 1);
    if (end == std::string_view::npos)
      break;
    const std::string_view middle = format.substr(at, end - at);
    sizes.insert(sizes.end(), std::ranges::count(middle, '*'), sizeof(int32_t));
    const auto isOneOf = [&](std::string_view letters) {
      return letters.find(format[end]) != std::string_view::npos;
    };
    if (isOneOf("aAeEfFgG") ||
        (isOneOf("diouxX") && (middle.ends_with("ll") || middle.ends_with('j'))))
      sizes.push_back(sizeof(uint64_t));
    else if (isOneOf("sp") ||
             (isOneOf("diouxX") && middle.find_first_of("lzt") != std::string_view::npos))
      sizes.push_back(pointerBytes);
    else if (isOneOf("cdiouxX"))
      sizes.push_back(sizeof(int32_t));
    at = end;
  }
  return sizes;
}

class Print final : public Service {
public:
  explicit Print(unsigned addressBits) : pointerBytes(addressBits / 8) {}

private:
  Usage usage() const override { return {.read = true, .granule = 1}; }

  void run(Group &group, uint32_t site, Items items) const override {
    const Operands call = group.operands(site, items.front());
    if (call.bits(0) == 0)
      return call.answer(UINT64_MAX);
    const std::string format = group.readString(site, call.bits(0));
    const Location packed = group.locate(call.bits(1));
    std::vector<PrintArgument> arguments;
    uint64_t offset = 0;
    for (const unsigned size : argumentSizes(format, pointerBytes)) {
      offset = llvm::alignTo(offset, size);
      const Location at{packed.object, packed.offset + offset};
      uint64_t bits = 0;
      if (group.load(site, at, {{reinterpret_cast<uint8_t *>(&bits), size}}))
        if (const std::optional<uint32_t> origin = group.unsetOrigin(at, size))
          group.reporter.unsetUse(site, *origin);
      arguments.push_back({size, {bits}});
      offset += size;
    }
    group.reporter.print(formatPrint(
                             format, arguments,
                             [&](uint64_t address) {
                               return address == 0 ? "(null)" : group.readString(site, address);
                             },
                             group.reporter.roomToPrint())
                             .text);
    call.answer(arguments.size());
  }

  unsigned pointerBytes;
};

constexpr std::string_view heapName = "device heap block";

std::string happenedHere(Group &group, uint32_t site, std::string_view what) {
  const Frame &frame = group.info.places[group.info.sites[site].place].frame;
  return fmt::format("{} by {} at {}:{}", what, group.workItem(group.context.item).name(),
                     frame.file, frame.line);
}

class Allocate final : public Service {
  void run(Group &group, uint32_t site, Items items) const override {
    const Operands call = group.operands(site, items.front());
    call.answer(0);
    if (call.bits(0) > largestAllocation)
      return;
    try {
      Allocation &block = group.binding.memory().allocate(call.bits(0));
      block.name = heapName;
      block.history.push_back(happenedHere(group, site, "allocated"));
      call.answer(block.address);
    } catch (const std::exception &) {
      call.answer(0); // The heap is full.
    }
  }
};

class Free final : public Service {
  void run(Group &group, uint32_t site, Items items) const override {
    const uint64_t address = group.operands(site, items.front()).bits(0);
    if (address == 0)
      return;
    DeviceMemory &memory = group.binding.memory();
    Allocation *block = memory.find(address);
    const bool isBlock = block && block->address == address && block->name == heapName;
    if (isBlock && !block->freed) {
      block->history.push_back(happenedHere(group, site, "freed"));
      return memory.free(*block);
    }
    group.report(FindingKind::InvalidFree, site, [&](Finding &finding) {
      finding.message =
          isBlock ? "this block has already been freed"
                  : fmt::format("{:#x} is not an address that a kernel's malloc returned", address);
      if (block)
        finding.hints = block->history;
    });
  }
};

/// cudaGraphSetConditional. The handle of a graph's condition is the address of a word.
class SetCondition final : public Service {
  Usage usage() const override { return {.written = true, .granule = sizeof(uint32_t)}; }

  void run(Group &group, uint32_t site, Items items) const override {
    const Operands call = group.operands(site, items.front());
    auto value =
        std::bit_cast<std::array<uint8_t, sizeof(uint32_t)>>(static_cast<uint32_t>(call.bits(1)));
    group.store(site, group.locate(call.bits(0)), {value});
  }
};

/// Its operands are the condition's text, the file, the line and the function.
class FailAssertion final : public Service {
  Usage usage() const override { return {.read = true, .granule = 1}; }

  void run(Group &group, uint32_t site, Items items) const override {
    const Operands call = group.operands(site, items.front());
    group.report(FindingKind::Assertion, site, [&](Finding &finding) {
      finding.message = fmt::format("assertion `{}` failed", group.readString(site, call.bits(0)));
      const std::string file = group.readString(site, call.bits(1));
      if (finding.stack.front().line != call.bits(2) || finding.stack.front().codeLine == 0)
        finding.hints.push_back(fmt::format("it is at {}:{}", file, call.bits(2)));
    });
  }
};

class Fail final : public Service {
public:
  Fail(FindingKind what, std::string words) : kind(what), message(std::move(words)) {}

private:
  void run(Group &group, uint32_t site, Items items) const override {
    const uint64_t value = group.operands(site, items.front()).bits(0);
    group.report(kind, site, [&](Finding &finding) {
      finding.message = fmt::format(fmt::runtime(message), value);
    });
  }

  FindingKind kind;
  std::string message;
};

Site callOf(std::string_view name, std::shared_ptr<const Service> service) {
  return {
      .operation = Operation::Call, .builtin = std::string(name), .service = std::move(service)};
}

} // namespace

Value *callRuntime(Lifter &lifter, std::string_view name, llvm::ArrayRef<Value *> arguments) {
  Builder &builder = lifter.builder;
  KernelInfo &info = lifter.build.info;
  const auto call = [&](std::shared_ptr<const Service> service, size_t count, llvm::Type *result) {
    if (arguments.size() != count)
      fail("{} takes {}", name, counted(count, "argument"));
    Value *value = lifter.service(callOf(name == "vprintf" ? "printf" : name, std::move(service)),
                                  result, arguments);
    return result->isVoidTy() ? nullptr : value;
  };
  if (name == "vprintf") {
    info.prints = true;
    return call(std::make_shared<Print>(lifter.addressBits()), 2, builder.getInt32Ty());
  }
  if (name == "malloc" || name == "free") {
    info.freesMemory = info.dependsOnOrder = true;
    return name == "free" ? call(std::make_shared<Free>(), 1, builder.getVoidTy())
                          : call(std::make_shared<Allocate>(), 1, builder.getInt64Ty());
  }
  if (name == "__assertfail") {
    call(std::make_shared<FailAssertion>(), 5, builder.getVoidTy());
    // What follows is still lifted, so it gets a block that nothing leads to.
    builder.CreateUnreachable();
    builder.SetInsertPoint(
        llvm::BasicBlock::Create(builder.getContext(), "", builder.GetInsertBlock()->getParent()));
    return nullptr;
  }
  if (name == "cudaGraphSetConditional")
    return call(std::make_shared<SetCondition>(), 2, builder.getVoidTy());
  if (name.starts_with("cuda") || name.starts_with("__cudaCDP"))
    throw Unsupported(fmt::format(
        "the engine does not support device-side launches, or the rest of the device runtime: {}",
        name));
  throw Unsupported(
      fmt::format("no module defines the function {}; give its PTX under \"link\"", name));
}

void reportTrap(Lifter &lifter) {
  lifter.service(
      callOf("trap", std::make_shared<Fail>(FindingKind::Assertion, "the kernel executes `trap`")),
      lifter.builder.getVoidTy(), lifter.builder.getInt32(0));
}

void reportBadTarget(Build &build, Builder &builder, std::string_view instruction, Value *target) {
  auto service = instruction == "call"
                     ? std::make_shared<Fail>(
                           FindingKind::NullAccess,
                           "call through {:#x}, where there is no function with these parameters")
                     : std::make_shared<Fail>(FindingKind::OutOfBoundsRead,
                                              "the index {} is beyond the table of this `brx`");
  build.createService(builder, callOf(instruction, std::move(service)), builder.getVoidTy(),
                      target);
}

} // namespace kloupe::engine::ptx
