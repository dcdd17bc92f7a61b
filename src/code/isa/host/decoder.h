// x86-64, i386 and AArch64 code, decoded by LLVM's MC layer and named from the file's symbols.
#pragma once

#include "formats/host/image.h"
#include "isa/decoder.h"

namespace kloupe::isa::host {

/// An instruction's use of an address.
struct Reference {
  enum class Use : uint8_t { Jump, Call, Read, Write, Address };

  Use use = Use::Address;
  uint64_t instruction = 0; ///< Its address.
  /// The bytes that spell the address, and change if the target moves. On AArch64, the whole word.
  uint64_t field = 0;
  uint8_t fieldSize = 0;
  std::optional<formats::host::Place> target; ///< None if another file defines it.
  std::string_view symbol;                    ///< The symbol that holds the target, if any.
  std::string name;                           ///< "counter+0x4", "puts@plt", ".rodata+0x10".
  /// How many bytes of floating-point data are read, if that is what the instruction does.
  uint8_t floatBytes = 0;
};

class HostDecoder : public Decoder {
public:
  /// In order of address. Jumps within the function are left out.
  virtual std::vector<Reference> references(const model::Function &function) = 0;
};

std::unique_ptr<HostDecoder> makeHostDecoder(const model::Module &module,
                                             const DecodeOptions &options);
/// For functions that Image::function made. The image must outlive the decoder.
std::unique_ptr<HostDecoder> makeHostDecoder(const formats::host::Image &image,
                                             const DecodeOptions &options);

/// The quoted string or the number that a reference to read-only data finds there, or nothing.
std::string constantAt(const formats::host::Image &image, const Reference &reference);

} // namespace kloupe::isa::host
