// Where an AMD container keeps each fact about a kernel.
//
// Containers state a fact such as the VGPR count several times: exactly in metadata, in blocks in a
// hardware register, again in a header. Readers list every such place as a Field. Showing, editing
// and cross-checking resources then need no knowledge of the container.
#pragma once

#include "formats/amd/gpus.h"
#include "formats/elf.h"
#include "model/module.h"

#include <array>
#include <map>

namespace kloupe::formats::amd {

enum class Setting : uint8_t {
  Rsrc1,
  Rsrc2,
  Rsrc3,
  CodeProperties,
  Vgprs,
  Agprs,
  AccumulatorOffset,
  Sgprs,
  Lds,
  Scratch,
  ArgumentBytes,
  FloatMode,
  IeeeMode,
};

struct Field {
  enum class Encoding : uint8_t { Bits, Decimal, MessagePack };

  Setting setting;
  std::string_view where; ///< For messages: "COMPUTE_PGM_RSRC1".
  Bytes place;
  Encoding encoding = Encoding::Bits;
  uint8_t shift = 0;
  uint8_t width = 0; ///< In bits; 0 is the whole of `place`.
  uint32_t unit = 1; ///< The value is (stored + bias) * unit.
  uint8_t bias = 0;

  uint64_t value() const;
  /// The bytes to put in place of `current`, which are those now at `place`. The value is rounded
  /// up to the unit. Fails if it does not fit.
  std::string encode(uint64_t value, std::string_view current) const;
};

struct FunctionLayout {
  /// The most exact field of each setting comes first.
  std::vector<Field> fields;
  Bytes header;         ///< What lies between the function's symbol and its code.
  Bytes descriptor;     ///< Code object v3 and later.
  Bytes programInfo;    ///< In a CAL image.
  Bytes image;          ///< The CAL image, or the blob of an early Catalyst 2.0 file.
  uint32_t section = 0; ///< In Layout::object, or in the CAL image.
  /// Catalyst 1.2: by name, the arguments that have a constant buffer of their own, and its number.
  std::map<std::string, uint32_t> constantBuffers;
  std::optional<std::array<uint64_t, 3>> requiredGroupSize;

  /// Notes it here, and its product in the function's resources. A size of 0 requires nothing.
  void requireGroupSize(const std::array<uint64_t, 3> &size, model::Function &function);
  const Field *find(Setting setting) const;
  std::optional<uint64_t> value(Setting setting) const;
};

struct Layout : model::ModuleDetail {
  /// The ELF file whose symbols are the functions, if there is one.
  std::optional<elf::File> object;
  /// By the offset of the function's code in the file.
  std::map<uint64_t, FunctionLayout> functions;

  /// Null if the module came from no AMD container.
  static const Layout *of(const model::Module &module);
  const FunctionLayout &at(const model::Function &function) const;
  /// Fills in the function's resources from `layout`, and adds it to the module.
  void add(model::Module &module, model::Function function, FunctionLayout layout);
};

/// Gives the module a Layout and a GPU, which may be null.
Layout &startModule(model::Module &module, std::string format, const Bytes &bytes, const Gpu *gpu);

constexpr uint64_t kernelHeaderBytes = 256;
constexpr uint64_t descriptorBytes = 64;
/// In both a kernel header and a descriptor: the distance from its start to the code.
constexpr uint64_t entryOffsetAt = 16;

/// Whether `bytes` start with a kernel header (amd_kernel_code_t).
bool startsWithKernelHeader(const Bytes &bytes);
/// Cuts `whole` into header and code, and lists the header's fields.
void readKernelHeader(const Bytes &whole, const Gpu *gpu, model::Function &, FunctionLayout &);
void readDescriptor(const Bytes &descriptor, const Gpu *gpu, model::Function &, FunctionLayout &);
/// Lists COMPUTE_PGM_RSRC1 and the fields within it.
void addRsrc1(const Bytes &word, const Gpu *gpu, unsigned waveSize, FunctionLayout &layout);
/// Sets the wave size, and whether a work-group stays on one compute unit.
void addModes(uint32_t rsrc1, const Gpu *gpu, unsigned waveSize, model::Resources &resources);
/// Lists COMPUTE_PGM_RSRC2, and its LDS field if `ldsGranule` is not 0.
void addRsrc2(const Bytes &word, unsigned ldsGranule, FunctionLayout &layout);

} // namespace kloupe::formats::amd
