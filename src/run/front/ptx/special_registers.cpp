#include "front/ptx/special_registers.h"

#include "device/group.h"
#include "front/ptx/function_lifter.h"
#include "front/ptx/idle_threads.h"
#include "front/ptx/integers.h"

#include <llvm/ADT/StringExtras.h>

namespace kloupe::engine::ptx {
namespace {

using abi::Context;
using llvm::Value;

// Those of an H100.
constexpr unsigned multiprocessors = 132;
constexpr unsigned warpsPerMultiprocessor = 64;
/// What cooperative groups need for their tiles of several warps.
constexpr unsigned reservedBytes = 288;

/// Time passes each time that a thread of the block looks, so that runs repeat and waits end.
class Clock final : public Service {
  struct Time {
    uint64_t ticks = 0;
  };

  void run(Group &group, uint32_t site, Items items) const override {
    group.operands(site, items.front()).answer(group.state<Time>().ticks += 1024);
  }
};

/// The shared memory that a driver reserves holds zeros when a block starts.
class ClearOnce final : public Service {
  struct Reserved {
    bool isClear = false;
  };

  void run(Group &group, uint32_t site, Items items) const override {
    if (std::exchange(group.state<Reserved>().isClear, true))
      return;
    const Location at = group.locate(group.operands(site, items.front()).bits(0));
    for (const auto plane : {&abi::Object::data, &abi::Object::unset})
      if (at.object.*plane)
        std::memset(group.plane(at, plane, items.front()), 0, reservedBytes);
  }
};

/// What only the launch can tell.
class LaunchFact final : public Service {
public:
  explicit LaunchFact(uint64_t (*question)(const Group &)) : ask(question) {}

private:
  void run(Group &group, uint32_t site, Items items) const override {
    group.operands(site, items.front()).answer(ask(group));
  }

  uint64_t (*ask)(const Group &);
};

uint64_t isCooperative(const Group &group) { return group.binding.launch.cooperative ? 1 : 0; }

uint64_t sharedBytesOf(const Group &group) {
  uint64_t bytes = group.context.sharedBytes;
  for (const ObjectInfo &object : group.info.objects)
    bytes += object.isInLocalMemory() ? object.size : 0;
  return bytes;
}

class Reader {
public:
  explicit Reader(Lifter &owner) : lifter(owner), builder(owner.builder) {}

  Value *vector(std::string_view name, unsigned axis) {
    Value *value = ofAxis(name, std::min(axis, 2U));
    return value && axis == 3 ? builder.getInt32(0) : value;
  }

  Value *scalar(std::string_view name) {
    if (name == "%laneid")
      return lane();
    if (name.starts_with("%lanemask_"))
      return laneMask(name.substr(name.find('_') + 1));
    if (name == "%warpid")
      return builder.CreateLShr(lifter.threadIndex(), std::countr_zero(warpSize));
    if (name == "%nwarpid" || name == "%nsmid")
      return builder.getInt32(name == "%nsmid" ? multiprocessors : warpsPerMultiprocessor);
    if (name == "%smid")
      return builder.CreateURem(wide(offsetof(Context, groupId), 0),
                                builder.getInt32(multiprocessors));
    if (name == "%gridid")
      return builder.getInt64(1);
    if (name == "%cluster_ctarank")
      return lifter.contextField(builder.getInt32Ty(), offsetof(Context, clusterRank));
    if (name == "%cluster_nctarank")
      return blocksInCluster();
    if (name == "%is_explicit_cluster")
      return builder.CreateICmpNE(blocksInCluster(), builder.getInt32(1));
    if (name == "%dynamic_smem_size")
      return wide(offsetof(Context, sharedBytes), 0);
    if (name == "%total_smem_size" || name == "%aggr_smem_size")
      return call(name, std::make_shared<LaunchFact>(sharedBytesOf));
    if (name == "%clock" || name == "%clock64" || name == "%globaltimer" ||
        name == "%globaltimer_lo")
      return call(name, std::make_shared<Clock>());
    if (name == "%clock_hi" || name == "%globaltimer_hi")
      return partOf(builder, call(name, std::make_shared<Clock>()), 32, 1);
    if (name.starts_with("%reserved_smem_offset_"))
      return reservedShared(name.substr(name.rfind('_') + 1));
    if (name == "%current_graph_exec")
      return builder.getInt64(0);
    if (name.starts_with("%pm") && name.size() > 3 && name[3] >= '0' && name[3] <= '7')
      return builder.getInt64(0);
    if (unsigned number = 0;
        name.starts_with("%envreg") && llvm::to_integer(name.substr(7), number, 10) && number < 32)
      return environment(number);
    return nullptr;
  }

private:
  Value *wide(uint64_t array, unsigned axis) {
    return resize(builder,
                  lifter.contextField(builder.getInt64Ty(), array + axis * sizeof(uint64_t)), 32);
  }
  Value *clusterSize(unsigned axis) {
    return lifter.contextField(builder.getInt32Ty(),
                               offsetof(Context, clusterSize) + axis * sizeof(uint32_t));
  }
  Value *blocksInCluster() {
    Value *product = builder.getInt32(1);
    for (unsigned axis = 0; axis < 3; ++axis)
      product = builder.CreateMul(product, clusterSize(axis));
    return product;
  }
  Value *lane() { return builder.CreateAnd(lifter.threadIndex(), warpSize - 1); }
  Value *call(std::string_view name, std::shared_ptr<const Service> service) {
    return lifter.service(
        {.operation = Operation::Call, .builtin = std::string(name), .service = std::move(service)},
        builder.getInt64Ty(), {});
  }

  Value *ofAxis(std::string_view name, unsigned axis) {
    if (name == "%tid" && tileThreads(lifter.function.kernel.kernel))
      return axis == 0 ? lifter.threadIndex() : builder.getInt32(0);
    if (name == "%tid") {
      Value *ids =
          lifter.contextField(builder.getPtrTy(hostAddressSpace), offsetof(Context, localIds));
      Value *own =
          builder.CreateGEP(builder.getInt64Ty(), ids, resize(builder, lifter.threadIndex(), 64));
      return resize(builder, loadFixed(builder, builder.getInt16Ty(), own, axis * sizeof(uint16_t)),
                    32);
    }
    if (name == "%ntid")
      return wide(offsetof(Context, localSize), axis);
    if (name == "%ctaid" || name == "%nctaid")
      return wide(name == "%ctaid" ? offsetof(Context, groupId) : offsetof(Context, groupCount),
                  axis);
    if (name == "%cluster_nctaid")
      return clusterSize(axis);
    if (name != "%clusterid" && name != "%nclusterid" && name != "%cluster_ctaid")
      return nullptr;
    Value *blocks = ofAxis(name == "%nclusterid" ? "%nctaid" : "%ctaid", axis);
    return name == "%cluster_ctaid" ? builder.CreateURem(blocks, clusterSize(axis))
                                    : builder.CreateUDiv(blocks, clusterSize(axis));
  }

  Value *reservedShared(std::string_view part) {
    if (part == "cap")
      return builder.getInt32(reservedBytes);
    if (part != "begin" && part != "end" && part != "0" && part != "1")
      return nullptr;
    static const PtxVariable reserved{.name = "reserved shared memory",
                                      .space = PtxSpace::Shared,
                                      .bytes = reservedBytes,
                                      .alignment = 16};
    Value *object = lifter.function.kernel.objectFor({&lifter.function.routine.unit, &reserved});
    lifter.service({.operation = Operation::Call, .service = std::make_shared<ClearOnce>()},
                   builder.getVoidTy(), object);
    return builder.CreateAdd(resize(builder, addressOf(builder, object, lifter.addressBits()), 32),
                             builder.getInt32(part == "end" ? reservedBytes : 0));
  }

  Value *laneMask(std::string_view relation) {
    Value *own = builder.CreateShl(builder.getInt32(1), lane());
    Value *below = builder.CreateSub(own, builder.getInt32(1));
    if (relation == "eq")
      return own;
    if (relation == "lt" || relation == "ge")
      return relation == "lt" ? below : builder.CreateNot(below);
    Value *upToOwn = builder.CreateOr(own, below);
    return relation == "le" ? upToOwn : relation == "gt" ? builder.CreateNot(upToOwn) : nullptr;
  }

  /// The toolkit's header of cooperative groups finds the grid's workspace in 1 and 2. OpenCL's
  /// kernels find their offset in 3 to 5, the number of groups in 6 to 8, and of dimensions in 9.
  Value *environment(unsigned number) {
    KernelLifter &kernel = lifter.function.kernel;
    if ((number == 1 || number == 2) && kernel.variables.gridWorkspace) {
      Value *workspace = addressOf(
          builder, kernel.objectNumber(*kernel.variables.gridWorkspace + 1), lifter.addressBits());
      return partOf(builder,
                    builder.CreateMul(workspace,
                                      call("%envreg", std::make_shared<LaunchFact>(isCooperative))),
                    32, 2 - number);
    }
    if (number >= 3 && number <= 8)
      return wide(number < 6 ? offsetof(Context, globalOffset) : offsetof(Context, groupCount),
                  number % 3);
    return number == 9 ? lifter.contextField(builder.getInt32Ty(), offsetof(Context, dimensions))
                       : builder.getInt32(0);
  }

  Lifter &lifter;
  Builder &builder;
};

} // namespace

Value *readSpecialRegister(Lifter &lifter, const PtxOperand &operand) {
  if (operand.suffix.empty())
    return Reader(lifter).scalar(operand.name);
  const size_t axis = std::string_view("xyzw").find(operand.suffix);
  return operand.suffix.size() == 1 && axis < 4 ? Reader(lifter).vector(operand.name, axis)
                                                : nullptr;
}

} // namespace kloupe::engine::ptx
