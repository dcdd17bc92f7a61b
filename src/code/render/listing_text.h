// The text of a listing, a function or a piece of one at a time.
#pragma once

#include "formats/listing/vendor_listing.h"
#include "render/listing.h"
#include "render/listing_labels.h"
#include "render/listing_lines.h"
#include "render/source_texts.h"

namespace kloupe::render {

struct Piece {
  const model::Function *function = nullptr;
  size_t number = 0; ///< Of the function in the listing.
  uint64_t begin = 0;
  uint64_t end = function->code.size();
  std::shared_ptr<const Labels> labels; ///< The function's; null if the piece is all of it.
};

class TextListing {
public:
  /// With no `output`, the text waits for flush(). With no `reader`, functions are only named.
  TextListing(Output *output, const model::Module &code, isa::Decoder *reader,
              const ListingOptions &chosen);

  void writeTitle();
  void write(const Piece &piece);
  void flush(Output &output) { lines.flush(output); }

private:
  formats::listing::Frame frameOf(const model::Function &function) const;
  void writeOpening(const model::Function &function);
  void writeClosing(const model::Function &function);
  void writeCode(const model::Function &function, const model::Function &part,
                 const Labels &labels);
  void writeInFull(const model::Instruction &instruction, const Labels &labels, uint64_t address,
                   const uint8_t *bytes, const std::string &relocations);
  void writeSource(const model::LineRow *row);
  std::string describe(const model::LineRow &row);

  const model::Module &module;
  const ListingOptions &options;
  LineLayout layout;
  LineWriter lines;
  isa::Decoder *decoder;
  SourceTexts source;
  std::string remark; ///< What starts a line of commentary.
  bool isVendors;
  const model::LineRow *lastRow = nullptr;
  std::string lastSource;
};

} // namespace kloupe::render
