// What kloupe does to AMD assembly before and instead of LLVM: dumps, modifiers and its own
// encoder.
#include "assemble/source.h"
#include "assemble/statement.h"
#include "isa/gcn/table_encoder.h"
#include "support/text.h"
#include "target.h"

void kloupe::fuzz::run(const Bytes &input) {
  static const isa::gcn::TableEncoder encoder(7);
  assemble::Source source = assemble::prepareSource("input", input);
  for (std::string_view whole : splitLines(source.text)) {
    std::string_view line = trim(whole);
    std::string_view mnemonic = line.substr(0, line.find(' '));
    auto statement =
        assemble::rewriteStatement(mnemonic, line.substr(mnemonic.size()), source.isVendors);
    if (statement && statement->unchecked)
      encoder.encode(mnemonic, statement->operands);
  }
}
