// The host as a target, and loading object files with ORC.
#include "jit/codegen/codegen.h"
#include "jit/codegen/host.h"

#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/Support/TargetSelect.h>

namespace kloupe::engine {

using namespace llvm;

namespace {

template <typename Value> Value checked(Expected<Value> result) {
  if (!result)
    fail("cannot load the kernel's machine code: {}", toString(result.takeError()));
  return std::move(*result);
}

void checked(llvm::Error error) {
  if (error)
    fail("cannot load the kernel's machine code: {}", toString(std::move(error)));
}

const orc::JITTargetMachineBuilder &host() {
  static const orc::JITTargetMachineBuilder machine = [] {
    InitializeNativeTarget();
    InitializeNativeTargetAsmPrinter();
    orc::JITTargetMachineBuilder detected = checked(orc::JITTargetMachineBuilder::detectHost());
    // LLVM would load lane by lane here, which runs slower and takes twice as long to compile.
    if (detected.getCPU() == "znver3")
      detected.getFeatures().AddFeature("fast-gather");
    detected.setRelocationModel(Reloc::PIC_);
    detected.setCodeModel(CodeModel::Small);
    return detected;
  }();
  return machine;
}

} // namespace

std::unique_ptr<TargetMachine> createHostMachine(bool optimize) {
  orc::JITTargetMachineBuilder machine = host();
  machine.setCodeGenOptLevel(optimize ? CodeGenOptLevel::Less : CodeGenOptLevel::None);
  return checked(machine.createTargetMachine());
}

std::string describeHost() {
  std::vector<std::string> features = host().getFeatures().getFeatures();
  sort(features);
  return host().getCPU() + llvm::join(features, ",");
}

unsigned hostRowLanes() {
  static const bool isWide = is_contained(host().getFeatures().getFeatures(), "+avx512f");
  return isWide ? 16 : 8;
}

struct MachineCode::Jit {
  std::unique_ptr<orc::LLJIT> session;
};

MachineCode::MachineCode(const std::string &object, const Symbols &symbols)
    : jit(std::make_unique<Jit>()) {
  jit->session = checked(orc::LLJITBuilder()
                             .setJITTargetMachineBuilder(host())
                             .setPlatformSetUp(orc::setUpInactivePlatform)
                             .create());
  orc::LLJIT &session = *jit->session;
  orc::SymbolMap addresses;
  const auto define = [&](StringRef name, void *address) {
    addresses[session.mangleAndIntern(name)] = {
        orc::ExecutorAddr::fromPtr(address), JITSymbolFlags::Exported | JITSymbolFlags::Callable};
  };
  for (const auto &[name, address] : symbols)
    define(name, address);
  checked(session.getMainJITDylib().define(orc::absoluteSymbols(std::move(addresses))));
  checked(session.addObjectFile(MemoryBuffer::getMemBufferCopy(object)));
  entry = checked(session.lookup(abi::stepSymbol)).toPtr<abi::Step>();
  spillSize = *checked(session.lookup(abi::spillSizeSymbol)).toPtr<const uint64_t *>();
}

MachineCode::~MachineCode() = default;

} // namespace kloupe::engine
