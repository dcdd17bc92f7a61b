// The seams, shown on modules that are written by hand and that no compiler has seen.
#include "device/group.h"
#include "engine/engine.h"
#include "jit/jit.h"

#include <gmock/gmock.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/Support/SourceMgr.h>

namespace kloupe::engine {
namespace {

/// Each lane gets the value of the lane that it names.
class Shuffle final : public Service {
  void run(Group &group, uint32_t site, Items items) const override {
    for (const uint32_t item : items) {
      const Operands own = group.operands(site, item);
      own.answer(group.operands(site, items[own.bits(2)]).bits(1));
    }
  }
};

/// The kernel is `@k`, and takes two addresses. It may call `i32 @item()` and
/// `i32 @shuffle(i32 mask, i32 value, i32 lane)`.
class HandWritten final : public FrontEnd {
public:
  explicit HandWritten(std::string module) : text(std::move(module)) {
    const Parameter address{.size = 8, .mayBeAddress = true};
    signatures.push_back({"k", {address, address}});
  }

  Kernel compile(const Signature &signature, const Variant &variant,
                 const DebugPass *) const override {
    llvm::LLVMContext context;
    llvm::SMDiagnostic problem;
    const auto module = llvm::parseAssemblyString(
        "declare i32 @item()\ndeclare i32 @shuffle(i32, i32, i32)\n" + text, problem, context);
    if (!module)
      throw BuildFailure(problem.getMessage().str());
    Kernel kernel{{.name = "k", .subGroupSize = 4}, variant};
    Build build(*module, kernel.info, kernel.variant);
    llvm::Function &body = *module->getFunction("k");
    for (llvm::Instruction *instruction : instructionsOf(body)) {
      auto *call = llvm::dyn_cast<llvm::CallInst>(instruction);
      if (!call)
        continue;
      Builder builder(call);
      const Site shuffle{.operation = Operation::Meet,
                         .party = Party::Lanes,
                         .service = std::make_shared<Shuffle>()};
      call->replaceAllUsesWith(
          call->arg_empty() ? createMarker(builder, Marker::Item, call->getType(), {})
                            : build.createService(builder, shuffle, call->getType(),
                                                  llvm::SmallVector<llvm::Value *>(call->args())));
      call->eraseFromParent();
    }
    describeObjects(build, signature);
    kernel.code = compileBody(build, body, signature, {});
    return kernel;
  }

private:
  std::string text;
};

class Seams : public testing::Test {
protected:
  Seams() { setenv("KLOUPE_CACHE_MB", "0", 1); }

  std::vector<FindingKind> run(const std::string &module, const Allocation &first,
                               const Allocation &second, uint64_t items = 1) {
    launch::Launch launch{.kernel = "k", .global = {items, 1, 1}};
    for (const Allocation *allocation : {&first, &second}) {
      const auto bytes = std::bit_cast<std::array<uint8_t, 8>>(allocation->address);
      launch.arguments.emplace_back(launch::ValueArgument{{bytes.begin(), bytes.end()}});
    }
    std::vector<FindingKind> kinds;
    for (const Finding &finding :
         Program(std::make_unique<HandWritten>(module)).run(launch, {.memory = &memory}).findings)
      kinds.push_back(finding.kind);
    return kinds;
  }

  static std::vector<int32_t> numbersIn(const Allocation &allocation) {
    std::vector<int32_t> numbers(allocation.bytes.size() / 4);
    std::memcpy(numbers.data(), allocation.bytes.data(), allocation.bytes.size());
    return numbers;
  }

  DeviceMemory memory;
};

using testing::ElementsAre;
using testing::IsEmpty;

constexpr const char *keepsPointer = R"(
  define void @k(i64 %cell, i64 %data) {
    %to = inttoptr i64 %cell to ptr addrspace(1)
    store i64 %data, ptr addrspace(1) %to, align 8
    ret void
  })";

constexpr const char *followsPointer = R"(
  define void @k(i64 %cell, i64 %out) {
    %from = inttoptr i64 %cell to ptr addrspace(1)
    %data = load ptr addrspace(1), ptr addrspace(1) %from, align 8
    %value = load i32, ptr addrspace(1) %data, align 4
    %to = inttoptr i64 %out to ptr addrspace(1)
    store i32 %value, ptr addrspace(1) %to, align 4
    ret void
  })";

TEST_F(Seams, APointerThatOneLaunchStoresWorksInTheNext) {
  Allocation &cell = memory.allocate(8);
  Allocation &out = memory.allocate(4);
  int32_t hostBytes = 42;
  Allocation &data = memory.allocate(4, reinterpret_cast<uint8_t *>(&hostBytes));
  EXPECT_THAT(run(keepsPointer, cell, data), IsEmpty());
  EXPECT_THAT(run(followsPointer, cell, out), ElementsAre(FindingKind::Uninitialized));
  data.markSet({0, 4});
  EXPECT_THAT(run(followsPointer, cell, out), IsEmpty());
  EXPECT_THAT(numbersIn(out), ElementsAre(42));

  memory.free(data);
  EXPECT_NE(memory.allocate(4).address, data.address);
  EXPECT_THAT(run(followsPointer, cell, out), ElementsAre(FindingKind::UseAfterFree));
}

TEST_F(Seams, AnAddressKeepsTheBoundsOfItsArgumentHoweverFarItStrays) {
  const Allocation &first = memory.allocate(4);
  const Allocation &second = memory.allocate(4);
  EXPECT_THAT(run(fmt::format(R"(
    define void @k(i64 %first, i64 %second) {{
      %address = add i64 %first, {}
      %to = inttoptr i64 %address to ptr addrspace(1)
      store i32 1, ptr addrspace(1) %to, align 4
      ret void
    }})",
                              second.address - first.address),
                  first, second),
              ElementsAre(FindingKind::OutOfBoundsWrite));
  EXPECT_THAT(numbersIn(second), ElementsAre(0));
}

constexpr const char *shuffling = R"(
    define void @k(i64 %out, i64 %unused) {
      %item = call i32 @item()
      %lane = and i32 %item, 3
      %takesPart = icmp ult i32 %lane, 2
      br i1 %takesPart, label %swap, label %other
    swap:
      %partner = xor i32 %lane, 1
      %got = call i32 @shuffle(i32 3, i32 %item, i32 %partner)
      br label %end
    other:
      %own = call i32 @shuffle(i32 12, i32 %item, i32 0)
      br label %end
    end:
      %value = phi i32 [%got, %swap], [%own, %other]
      %base = inttoptr i64 %out to ptr addrspace(1)
      %to = getelementptr i32, ptr addrspace(1) %base, i32 %item
      store i32 %value, ptr addrspace(1) %to, align 4
      ret void
    })";

TEST_F(Seams, LanesMeetByTheirMasks) {
  const Allocation &out = memory.allocate(32);
  EXPECT_THAT(run(shuffling, out, out, 8), IsEmpty());
  EXPECT_THAT(numbersIn(out), ElementsAre(1, 0, 2, 2, 5, 4, 6, 6));
}

TEST(Addresses, FitTheirBitsAndLieApartForMillionsOfAllocations) {
  for (const auto &[bits, count] : {std::pair(48U, 2'000'000), {32U, 10'000}}) {
    AddressPlan plan(bits, AddressPlan::Use::Allocations);
    uint64_t end = 0;
    bool areApart = true;
    for (int index = 0; index < count; ++index) {
      const AddressPlan::Place place = plan.take(1000);
      areApart &= place.address - end >= std::max<uint64_t>(place.reach, 1024);
      end = place.address + 1000 + place.reach;
    }
    EXPECT_TRUE(areApart);
    EXPECT_LT(end, uint64_t{1} << bits);
  }
}

} // namespace
} // namespace kloupe::engine
