// Listings of any instruction set, as text or JSON. They stream, whatever the size of the code.
#pragma once

#include "isa/decoder.h"
#include "render/json.h"

namespace kloupe::render {

struct ListingOptions {
  isa::Syntax syntax = isa::Syntax::Llvm;
  /// Whether to show source lines. The module must have been read with its line tables.
  bool source = false;
  /// In the vendor's syntax, 8 for the layout of 2012 or 12 for the later one. With 0 a dump keeps
  /// its own, gfx6 gets the first and other GPUs the second.
  unsigned offsetDigits = 0;
  std::vector<std::string> sourceFolders; ///< Where to look for source files that have moved.
  Diagnostics diagnostics;
};

/// Fails, saying why, if the module's code cannot be decoded.
std::unique_ptr<isa::Decoder> makeListingDecoder(const model::Module &module,
                                                 const ListingOptions &options);

/// With a null `decoder`, the functions are only named.
void writeListing(Output &output, const model::Module &module, isa::Decoder *decoder,
                  const ListingOptions &options);
/// One function of the module. With Syntax::Amd, this is a whole .isa file like the driver's.
void writeListing(Output &output, const model::Module &module, const model::Function &function,
                  const ListingOptions &options);

/// One element of "modules".
void writeListingJson(Json &json, const model::Module &module, isa::Decoder *decoder,
                      const ListingOptions &options);

} // namespace kloupe::render
