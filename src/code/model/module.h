// Code for one target, as a container holds it: not yet decoded.
#pragma once

#include "model/line_table.h"
#include "model/part.h"
#include "support/bytes.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace kloupe::model {

enum class Isa : uint8_t { Unknown, Amdgcn, TeraScale, Ptx, Sass, X86, X86_64, AArch64 };

/// What a kernel needs from the device. Only what the file states is set.
struct Resources {
  std::optional<uint32_t> vgprs;
  std::optional<uint32_t> agprs;
  std::optional<uint32_t> sgprs;
  std::optional<uint32_t> registers;    ///< NVIDIA.
  std::optional<uint64_t> ldsBytes;     ///< Static; NVIDIA's shared memory.
  std::optional<uint64_t> scratchBytes; ///< Per work-item; NVIDIA's stack.
  std::optional<uint32_t> vgprSpills;
  std::optional<uint32_t> sgprSpills;
  std::optional<uint64_t> argumentBytes;
  std::optional<uint32_t> waveSize;
  std::optional<uint32_t> maxGroupSize; ///< Work-items.
  /// Work-items, if the kernel requires one size.
  std::optional<uint32_t> requiredGroupSize;
  /// gfx10 and later: a work-group stays on one compute unit, not on a pair.
  std::optional<bool> cuMode;
  /// NVIDIA, as ptxas counts them: the sizes of the spill instructions, added up.
  std::optional<uint64_t> spillStoreBytes;
  std::optional<uint64_t> spillLoadBytes;
  std::optional<uint32_t> barriers; ///< NVIDIA's named barriers.
};

struct Argument {
  std::string name;
  std::string type;
  std::string space; ///< What a pointer points into: "global", "local" or "constant".
  std::optional<uint64_t> offset;
  std::optional<uint64_t> size;
  bool hidden = false; ///< Added by the compiler.
};

/// A place in a function's code that the linker or loader fills in.
struct Relocation {
  uint64_t address = 0;
  std::string symbol;
  int64_t addend = 0;
  std::string type;
};

struct Function {
  std::string name;
  bool kernel = false;
  uint64_t address = 0; ///< Of the first instruction.
  Bytes code;           ///< Machine code without any header; for PTX, the text.
  Resources resources;
  std::vector<Argument> arguments;
  std::vector<Relocation> relocations; ///< By address.
  LineTable lines;
  Properties properties;
  /// Where the file marks them, the addresses of the instructions that spill or reload. Ascending.
  std::vector<uint64_t> spills;
};

/// What a reader leaves for its own decoder or writer, beyond the common model.
struct ModuleDetail {
  virtual ~ModuleDetail() = default;
};

struct Module {
  std::string format;
  std::string name; ///< The path of parts that leads to it; set by the walker.
  Isa isa = Isa::Unknown;
  std::string arch; ///< LLVM's name; empty where the file names none.
  Bytes bytes;      ///< The whole container.
  std::vector<Function> functions;
  std::vector<SourceFile> sourceFiles;
  std::shared_ptr<const ModuleDetail> detail;
};

} // namespace kloupe::model
